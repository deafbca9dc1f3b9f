package retrain

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func measured(t *testing.T, c gengap.Config, m measures.Measure) *gengap.Result {
	c.Threads, c.Evaluate = 1, hooks.AtEnd()
	return must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), m)))
}

func digits(rows int) *data.Set {
	return must(data.Digits().With(data.Options{TrainRows: rows, TestRows: 100}))
}

// From zero weights, one full step on the rows (1, class 0) and (−1, class 1) gives the weights
// ±η/2 and no bias. Either twin has the same weights, and the biases ±η/2.
func TestStabilityOfOneStep(t *testing.T) {
	const rate = 0.25
	rows := data.Slices{TrainX: []float32{1, -1}, TrainLabels: []int{0, 1}, TestX: []float32{0}, TestLabels: []int{0}}
	run := measured(t, gengap.Config{
		Data: must(data.FromSlices(rows, data.Options{Unscaled: true})), Model: models.Linear(),
		Init: gengap.Init{Scheme: "zeros"}, Optimizer: optim.SGD{LR: rate}, Steps: 1,
	}, Stability{Rho: 2, Delta: 0.1})
	const beta = rate / 2
	testutil.WantNear(t, "the distance", run.Value("stability/distance").Number, rate/math.Sqrt2, 1e-7)
	testutil.WantNear(t, "β", run.Value("stability/beta").Number, beta, 1e-7)
	testutil.WantNear(t, "the term", run.Value("stability").Number, beta+(4*beta+1)*math.Sqrt(math.Log(10)/4), 1e-6)
	if kind := run.Value("stability").Kind; kind != measures.BoundTerm {
		t.Errorf("it is a %s", kind)
	}
}

func TestTwinsShareTheirRandomness(t *testing.T) {
	rows := data.Slices{TrainX: slices.Repeat([]float32{1, 2}, 20), TrainY: slices.Repeat([]float32{3}, 20)}
	run := measured(t, gengap.Config{
		Data: must(data.FromSlices(rows, data.Options{Unscaled: true})), Model: models.MLP(8).With(models.Options{Dropout: 0.5}),
		Noise: optim.Noise{Langevin: 0.1}, Batch: 4, Steps: 20,
	}, Stability{})
	testutil.WantNear(t, "the distance between twins on equal rows", run.Value("stability/distance").Number, 0, 0)
}

func TestFitsFindKnownComplexities(t *testing.T) {
	wide := measured(t, gengap.Config{Data: digits(20), Steps: 1, Optimizer: optim.Adam{LR: 0.01}}, RademacherFit{Steps: 150})
	testutil.WantNear(t, "that of a network that shatters the rows", wide.Value("rademacher_fit").Number, 1, 0)

	// On equal inputs the best fit is the commoner sign, and E|Σσ|/n is 630/2304 for n = 9.
	for _, rows := range []data.Slices{{TrainLabels: []int{0, 1, 2, 0, 1, 2, 0, 1, 2}, TestLabels: []int{0}}, {TrainY: make([]float32, 9), TestY: []float32{1}}} {
		rows.TrainX, rows.TestX = make([]float32, 9), []float32{0}
		c := gengap.Config{Data: must(data.FromSlices(rows, data.Options{})), Model: models.Linear(), Optimizer: optim.SGD{LR: 0.5}, Steps: 40}
		got := measured(t, c, RademacherFit{Fits: 200, Steps: 40}).Value("rademacher_fit")
		testutil.WantNear(t, "that of constants", got.Number, 630.0/2304, 3.3*got.StdErr)
	}
}

// The default network can fit any labels on these rows, though not in the few steps that its run takes.
func TestAShortRunDoesNotHideTheComplexity(t *testing.T) {
	c := gengap.Config{Data: digits(100), Steps: 40}
	byDefault, brief := measured(t, c, RademacherFit{Fits: 1}), measured(t, c, RademacherFit{Fits: 1, Steps: 40})
	if got, low := byDefault.Value("rademacher_fit").Number, brief.Value("rademacher_fit").Number; !(got >= 0.95 && low <= 0.5) {
		t.Errorf("got %v by default, and %v in the run's 40 steps", got, low)
	}
}

// A fit is longer than the run, and would go on after the last group had ended.
func TestAFitThatWouldTrainNothingIsUndefined(t *testing.T) {
	c := gengap.Config{Data: digits(64), Epochs: 2, Groups: []optim.Group{{Params: []string{"fc"}, Epochs: 2}}}
	if got := measured(t, c, RademacherFit{}).Value("rademacher_fit"); !strings.Contains(got.Undefined, "every group ends by step 4") {
		t.Errorf("got %+v", got)
	}
}

func TestSeedsThatChangeNothingGiveNoDisagreement(t *testing.T) {
	c := gengap.Config{Data: digits(20), Model: models.Linear(), Init: gengap.Init{Scheme: "zeros"}, Frozen: true, Steps: 1}
	if got := measured(t, c, Disagreement{}).Value("disagreement"); !strings.Contains(got.Undefined, "the same weights") {
		t.Errorf("got %+v", got)
	}
}

func TestDisagreementIsThatOfSeparateRuns(t *testing.T) {
	c := gengap.Config{Data: digits(200), Model: models.MLP(16), Steps: 40, Seed: 5}
	got := measured(t, c, Disagreement{Runs: 2})
	var classes [3][]int
	var wrong, differing float64
	for i := range classes {
		run := must(gengap.Train(t.Context(), c))
		_ = run.Inspect(func(v measures.View) error {
			for f := range slices.Chunk(must(v.Outputs(t.Context(), measures.Rows{From: c.Data.Test()})).Float32s(), 10) {
				classes[i] = append(classes[i], slices.Index(f, slices.Max(f)))
			}
			return nil
		})
		wrong += run.Value("test_error").Number / 3
		c.Seed++
	}
	for i, own := range classes {
		for row, class := range own {
			if class != classes[(i+1)%3][row] {
				differing += 1.0 / 300
			}
		}
	}
	testutil.WantNear(t, "the disagreement", got.Value("disagreement").Number, differing, 1e-12)
	testutil.WantNear(t, "the test error", got.Value("disagreement/test_error").Number, wrong, 1e-12)
}

func TestCalibrationErrorBoundsTheDifference(t *testing.T) {
	calibrated := poll{voters: 3, votes: [][]int{{2, 1}, {2, 1}, {2, 1}, {0, 3}}, labels: []int{0, 0, 1, 1}}
	testutil.WantNear(t, "that of calibrated votes", calibrated.calibrationError(), 0, 1e-15)
	testutil.WantNear(t, "that of a unanimous mistake", poll{voters: 3, votes: [][]int{{3, 0}}, labels: []int{1}}.calibrationError(), 2, 0)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		p := poll{voters: 2 + random.IntN(5)}
		for range 1 + random.IntN(10) {
			votes := make([]int, 3)
			for range p.voters {
				votes[random.IntN(3)]++
			}
			p.votes, p.labels = append(p.votes, votes), append(p.labels, random.IntN(3))
		}
		v := p.values()
		if withRepeats := v[0].Number * float64(p.voters-1) / float64(p.voters); !testutil.Near(withRepeats, v[1].Number, v[2].Number+1e-12) {
			t.Errorf("%v gives %v", p, v)
		}
	}
}

func TestTheCostIsToldBeforeStepOne(t *testing.T) {
	for m, want := range map[measures.Measure]string{
		Stability{}:             "trains 2 more networks, for as many steps as the run (4) each",
		RademacherFit{Steps: 9}: "trains 3 more networks, for 9 steps each",
		RademacherFit{Rows: 10}: "trains 3 more networks, for 80 steps each",
		Disagreement{Runs: 1}:   "trains 1 more network, for as many steps as the run (4)",
	} {
		var notes []string
		measured(t, gengap.Config{Data: digits(20), Steps: 4, Progress: func(p gengap.Progress) { notes = append(notes, p.Note) }}, m)
		if !strings.HasSuffix(notes[0], want+".") {
			t.Errorf("%s began with %q", m.Name(), notes[0])
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for m, option := range map[measures.Measure]string{
		Stability{Twins: -1}: "twins", Stability{Rows: -2}: "rows", Stability{Rho: -1}: "rho", Stability{Delta: 1}: "delta",
		RademacherFit{Fits: -1}: "fits", RademacherFit{Steps: -1}: "steps", Disagreement{Runs: -1}: "runs",
	} {
		if _, err := measures.PlanOf(m, measures.Setup{Data: data.Digits()}); !strings.Contains(fmt.Sprint(err), option) {
			t.Errorf("%#v gives %v", m, err)
		}
	}
	curve := must(data.FromSlices(data.Slices{TrainX: []float32{1, 2, 3}, TrainY: []float32{1, 2, 4}}, data.Options{}))
	if _, err := measures.PlanOf(Disagreement{}, measures.Setup{Data: curve}); !errors.Is(err, measures.ErrNotApplicable) {
		t.Errorf("regression gives %v", err)
	}
}

// memorised returns a config that fits Gaussian rows by a wide margin. All but the first are
// easy; that one lies among the other class, so only its own presence gets it right.
func memorised(times int) gengap.Config {
	random, s := rand.New(rand.NewPCG(1, 1)), data.Slices{TestX: make([]float32, 8), TestLabels: []int{0}}
	for i := range 60 {
		for range 7 {
			s.TrainX = append(s.TrainX, float32(random.NormFloat64()))
		}
		s.TrainX, s.TrainLabels = append(s.TrainX, float32(6*(i%2)-3)), append(s.TrainLabels, i%2)
	}
	s.TrainLabels[0] = 1
	s.TrainX, s.TrainLabels = slices.Repeat(s.TrainX, times), slices.Repeat(s.TrainLabels, times)
	return gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.MLP(32), Optimizer: optim.Adam{LR: 0.01}, Batch: 200, Steps: 200}
}

func TestStabilityLooksAtTheHardestRowAndAllItsCopies(t *testing.T) {
	for _, times := range []int{1, 3} {
		run := measured(t, memorised(times), Stability{})
		testutil.WantNear(t, "β", run.Value("stability/beta").Number, 1, 0)
		testutil.WantNear(t, "the term", run.Value("stability").Number, 1+121*math.Sqrt(-math.Log(0.035)/120), 1e-12)
	}
}

func TestStabilityThatSawNothingIsUndefined(t *testing.T) {
	rows := data.Slices{TrainX: []float32{-9, -8, -7, 7, 8, 9}, TrainLabels: []int{0, 0, 0, 1, 1, 1}, TestX: []float32{0}, TestLabels: []int{0}}
	run := measured(t, gengap.Config{
		Data: must(data.FromSlices(rows, data.Options{Unscaled: true})), Model: models.Linear(), Init: gengap.Init{Scheme: "zeros"}, Optimizer: optim.SGD{LR: 1}, Steps: 1,
	}, Stability{})
	term, beta := run.Value("stability"), run.Value("stability/beta")
	if !strings.Contains(term.Undefined, "no twin changed") || beta.Undefined == "" || term.On != measures.OnGap || !(run.Value("stability/distance").Number > 0) {
		t.Errorf("got %+v and %+v", term, beta)
	}
}

func TestCopiesShareTheirRandomSign(t *testing.T) {
	testutil.WantNear(t, "the fit", measured(t, memorised(3), RademacherFit{Fits: 1}).Value("rademacher_fit").Number, 1, 0)
}
