package bounds

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/numeric/confidence"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/internal/bound"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// coinFlips returns Gaussian rows with random labels, each some times over.
func coinFlips(seed uint64, rows, features, times int) (s data.Slices) {
	random := rand.New(rand.NewPCG(seed, 5))
	for range rows {
		for range features {
			s.TrainX = append(s.TrainX, float32(random.NormFloat64()))
		}
		s.TrainLabels = append(s.TrainLabels, random.IntN(2))
	}
	s.TrainX, s.TrainLabels = slices.Repeat(s.TrainX, times), slices.Repeat(s.TrainLabels, times)
	return s
}

// Version 1 parts the copies, so there the test error shows that the labels are learnt by heart.
func TestCopiedCoinFlipsAreNotCertified(t *testing.T) {
	trials := trialCount()
	for _, version := range []int{1, data.Version} {
		below, testError := map[string]int{}, 0.0
		for seed := range uint64(trials) {
			set := must(data.FromSlices(coinFlips(seed, 30, 30, 5), data.Options{Unscaled: true, TestShare: 0.4, Seed: seed, Version: version}))
			run := bounded(t, gengap.Config{
				Data: set, Model: models.Linear(), Optimizer: optim.SGD{LR: 0.5}, Noise: optim.Noise{Langevin: 0.1}, Steps: 40, Seed: seed,
			})
			for _, r := range run.Values() {
				if r.Kind == measures.Certificate && r.Number < 0.5 {
					below[r.Key]++
				}
			}
			testError += run.Value("test_error").Number / float64(trials)
		}
		for key, count := range below {
			if count > confidence.BinomialQuantile(trials, bound.DefaultDelta, 0.999) {
				t.Errorf("version %d: %s was below 0.5 in %d of %d trials", version, key, count, trials)
			}
		}
		if version == 1 && !(testError < 0.1) || version > 1 && !testutil.Near(testError, 0.5, 0.04) {
			t.Errorf("version %d: the mean test error is %v", version, testError)
		}
	}
}

// The label is the first of three columns of four categories being 2 or more, and is flipped a tenth of the time.
func TestATableOfFewCategoriesKeepsItsCertificates(t *testing.T) {
	trials := trialCount()
	k := task{shape: []int{3}, flip: 0.1}
	for i := range 64 {
		k.inputs, k.labels = append(k.inputs, []float32{float32(i/16) - 1.5, float32(i / 4 % 4), float32(i % 4)}), append(k.labels, i/32)
	}
	failures, useful := map[string]int{}, map[string]int{}
	for seed := range uint64(trials) {
		var s data.Slices
		random := rand.New(rand.NewPCG(seed, 6))
		for range 1500 {
			i := random.IntN(k.Len())
			if s.TrainX, s.TrainLabels = append(s.TrainX, k.inputs[i]...), append(s.TrainLabels, k.labels[i]); random.Float64() < k.flip {
				s.TrainLabels[len(s.TrainLabels)-1] ^= 1
			}
		}
		set := must(data.FromSlices(s, data.Options{Unscaled: true, Seed: seed}))
		run := bounded(t, gengap.Config{Data: set, Model: models.Linear(), Optimizer: optim.SGD{LR: 0.2}, Steps: 40, Seed: seed})
		risk := k.risk(t, run)
		for _, key := range []string{"test_set_bound", "finite_class_bound"} {
			if limit := run.Value(key).Number; limit < risk {
				failures[key]++
			} else if limit < 0.5 {
				useful[key]++
			}
		}
	}
	for _, key := range []string{"test_set_bound", "finite_class_bound"} {
		if failures[key] > confidence.BinomialQuantile(trials, bound.DefaultDelta, 0.999) || useful[key] < trials*9/10 {
			t.Errorf("%s failed %d times, and held below 0.5 in %d", key, failures[key], useful[key])
		}
	}
}

// A frozen network is the same on any rows, so copies of its rows must change no bound.
func TestCopiesChangeNoBound(t *testing.T) {
	var runs []*gengap.Result
	for _, times := range []int{1, 4} {
		s, test := coinFlips(1, 50, 5, times), coinFlips(2, 40, 5, times)
		s.TestX, s.TestLabels = test.TrainX, test.TrainLabels
		if times > 1 {
			s.TestX, s.TestLabels = append(s.TestX, s.TrainX[:50]...), append(s.TestLabels, s.TrainLabels[:10]...)
		}
		runs = append(runs, bounded(t, gengap.Config{
			Data: must(data.FromSlices(s, data.Options{Unscaled: true})), Model: models.Linear(), Frozen: true, Steps: 1,
		}))
	}
	for _, key := range []string{
		"test_set_bound", "finite_class_bound", "vc_bound", "rademacher", "rademacher/massart", "margin_bound", "margin_bound/pac_bayes", "sgld_bound",
	} {
		testutil.WantNearRelative(t, key, runs[1].Value(key).Number, runs[0].Value(key).Number, 1e-9)
	}
	for key, want := range map[string]string{
		"test_set_bound": "40 of the 170 rows count", "vc_bound": "50 of the 200 rows count", "conformal/coverage": "on 20 test rows, and tried on 20",
	} {
		if note := runs[1].Value(key).Note; !strings.Contains(note, want) {
			t.Errorf("the note of %s is %q, and lacks %q", key, note, want)
		}
	}
}

func TestTestRowsThatAreAllCopiesGiveNoBound(t *testing.T) {
	s := coinFlips(1, 50, 5, 1)
	s.TestX, s.TestLabels = s.TrainX[:100], s.TrainLabels[:20]
	got := bounded(t, gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.Linear(), Steps: 1}).Value("test_set_bound")
	if !strings.Contains(got.Undefined, "every test row is a copy") || got.On != measures.OnError || got.Delta != bound.DefaultDelta {
		t.Errorf("got %+v", got)
	}
}

// Standardised targets are the same numbers in any unit, so the interval must follow the unit.
func TestIntervalsAreInTheSourcesUnits(t *testing.T) {
	width := func(unit float32) float64 {
		s := data.Slices{TrainX: coinFlips(1, 200, 1, 1).TrainX}
		for _, y := range coinFlips(2, 200, 1, 1).TrainX {
			s.TrainY = append(s.TrainY, unit*y)
		}
		c := gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.Linear(), Steps: 3, Threads: 1}
		return must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), Conformal{}))).Value("conformal").Number
	}
	testutil.WantNearRelative(t, "the width", width(1024), 1024*width(1), 1e-6)
}
