package run_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// regression returns a table of one feature. Its last fifth are the test rows.
func regression(rows int, draw func(*rand.Rand) (x, y float64)) (s data.Slices) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		if x, y := draw(random); row < rows*4/5 {
			s.TrainX, s.TrainY = append(s.TrainX, float32(x)), append(s.TrainY, float32(y))
		} else {
			s.TestX, s.TestY = append(s.TestX, float32(x)), append(s.TestY, float32(y))
		}
	}
	s.Shape = []int{1}
	return s
}

func widened(numbers []float32) (wide []float64) {
	for _, x := range numbers {
		wide = append(wide, float64(x))
	}
	return wide
}

func TestARegressionLearnsWhateverItsTargetsUnits(t *testing.T) {
	for _, target := range []struct{ offset, slope float64 }{{0, 1}, {2000, 10}, {0.997, 0.002}, {-4e6, 3e5}} {
		s := regression(300, func(r *rand.Rand) (x, y float64) {
			x = r.NormFloat64()
			return x, target.offset + target.slope*(x+0.1*r.NormFloat64())
		})
		res := train(t, gengap.Config{Data: must(data.FromSlices(s, data.Options{}))})
		// No predictor does better than the noise, whose standard deviation is a tenth of the slope.
		rmse := defined(t, res, "test_rmse")
		testutil.WantNearRelative(t, "the RMSE", rmse, 0.1*target.slope, 0.25)

		truths, mean := widened(s.TestY), stat.Mean(widened(s.TrainY), nil)
		testutil.WantNearRelative(t, "R²", defined(t, res, "test_r2"), 1-rmse*rmse/stat.PopVariance(truths, nil), 1e-4)
		testutil.WantNearRelative(t, "the baseline's RMSE", defined(t, res, "baseline_rmse"), math.Sqrt(stat.MomentAbout(2, truths, mean, nil)), 1e-4)
		testutil.WantNearRelative(t, "the baseline's loss", defined(t, res, "baseline_loss"),
			stat.MomentAbout(2, truths, mean, nil)/stat.PopVariance(widened(s.TrainY), nil), 1e-4)
	}
}

func TestANarrowModelFitsALineByDefault(t *testing.T) {
	s := regression(200, func(r *rand.Rand) (x, y float64) {
		x = r.Float64()
		return x, 2000 + 10*x
	})
	for _, model := range []models.Model{models.Linear(), models.MLP(4)} {
		for seed := range uint64(5) {
			res := train(t, gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: model, Seed: seed, Evaluate: hooks.AtEnd()})
			if r2 := defined(t, res, "test_r2"); r2 < 0.95 {
				t.Errorf("%v with seed %d: R² is %v", model, seed, r2)
			}
		}
	}
}

func TestATableWithFarOutRowsNeitherDivergesNorDies(t *testing.T) {
	s := regression(4000, func(r *rand.Rand) (x, y float64) {
		x = math.Exp(1.5 * r.NormFloat64())
		return x, 500 * x
	})
	c := gengap.Config{Data: must(data.FromSlices(s, data.Options{}))}
	for c.Seed = range 3 {
		if r2 := defined(t, train(t, c), "test_r2"); !(r2 >= 0.95) {
			t.Errorf("seed %d: R² is %v", c.Seed, r2)
		}
	}
}

func TestWhatIsLeftUnsaidIsResolved(t *testing.T) {
	table := func(rows int) *data.Set {
		return must(data.FromSlices(regression(rows, func(r *rand.Rand) (x, y float64) { return r.Float64(), r.Float64() }), data.Options{}))
	}
	adam := func(rate, decay float64) optim.Adam {
		return optim.Adam{LR: rate, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: decay}
	}
	type resolved struct {
		Optimizer optim.Optimizer
		Schedule  optim.Schedule
		Epochs    int
	}
	for name, c := range map[string]struct {
		config gengap.Config
		hooks  []hooks.Hook
		want   resolved
	}{
		"a table":              {config: gengap.Config{Data: table(625)}, want: resolved{adam(0.003, 0.01), optim.Cosine{Steps: 320, Floor: 0.1}, 40}},
		"a tiny table":         {config: gengap.Config{Data: table(50)}, want: resolved{adam(0.003, 0.03), optim.Cosine{Steps: 200, Floor: 0.1}, 200}},
		"a large table":        {config: gengap.Config{Data: table(6250)}, want: resolved{adam(0.003, 0.001), optim.Cosine{Steps: 785, Floor: 0.1}, 10}},
		"a table with a rate":  {config: gengap.Config{Data: table(625), Optimizer: optim.SGD{LR: 0.1}}, want: resolved{optim.SGD{LR: 0.1}, optim.Constant{}, 40}},
		"a table with a clip":  {config: gengap.Config{Data: table(625), Clip: 1}, want: resolved{optim.SGD{LR: 0.01}, optim.Constant{}, 40}},
		"a table to be fitted": {gengap.Config{Data: table(625)}, []hooks.Hook{hooks.Until{Key: "train_loss", Level: 0.1}}, resolved{adam(0.003, 0), optim.Constant{}, 0}},
		"images":               {config: gengap.Config{Data: data.Digits()}, want: resolved{optim.SGD{LR: 0.05}, optim.Constant{}, 10}},
		"a bare Adam":          {config: gengap.Config{Data: data.Digits(), Optimizer: optim.Adam{}}, want: resolved{adam(0.001, 0), optim.Constant{}, 10}},
		"a frozen run":         {config: gengap.Config{Data: data.Digits(), Frozen: true}, want: resolved{optim.SGD{}, optim.Constant{}, 10}},
	} {
		got := must(gengap.Check(c.config, c.hooks...))
		same(t, name, resolved{got.Optimizer, got.Schedule, got.Epochs}, c.want)
	}
}

func TestOnlyAFrozenRunStandsStill(t *testing.T) {
	c := gengap.Config{Data: data.Digits(), Optimizer: optim.Adam{}, Epochs: 3}
	if wrong := defined(t, train(t, c), "test_error"); !(wrong <= 0.15) {
		t.Errorf("an optimiser with no rate has the error %v", wrong)
	}
	c.Frozen = true
	frozen := train(t, c)
	c.Epochs = 1
	same(t, "the weights", bitsOf(t, frozen), bitsOf(t, train(t, c)))
}

func TestATinyLastBatchSharesTheRowsOfTheOneBefore(t *testing.T) {
	for _, c := range []struct {
		rows  int
		last  gengap.LastBatch
		sizes []int
	}{
		{50, "", []int{16, 16, 9, 9}}, {49, "", []int{16, 16, 9, 8}}, {17, "", []int{9, 8}}, {56, "", []int{16, 16, 16, 8}},
		{48, "", []int{16, 16, 16}}, {5, "", []int{5}}, {50, gengap.KeepLastBatch, []int{16, 16, 16, 2}},
	} {
		var sizes, seen []int
		config := gengap.Config{Data: digits(data.Options{TrainRows: c.rows}), Model: models.Linear(), Batch: 16, LastBatch: c.last, Epochs: 1}
		train(t, config, everyStep(func(e hooks.Event) error {
			rows := e.Batch().Rows().Index
			sizes, seen = append(sizes, len(rows)), append(seen, rows...)
			return nil
		}))
		slices.Sort(seen)
		same(t, "the sizes, and the rows seen", []any{sizes, len(slices.Compact(seen))}, []any{c.sizes, c.rows})
	}
}

func TestTwoRowsLeftOverDoNotUndoARunWithBatchNorm(t *testing.T) {
	c := gengap.Config{Data: digits(data.Options{TrainRows: 1250}), Model: models.MLP(64, 64).With(models.Options{BatchNorm: true}), Epochs: 4}
	for c.Seed = range 8 {
		if wrong := defined(t, train(t, c), "test_error"); !(wrong <= 0.07) {
			t.Errorf("seed %d: the test error is %v", c.Seed, wrong)
		}
	}
}

func TestAScheduleThatWastesTheRunIsRefused(t *testing.T) {
	fitted := hooks.Until{Key: "train_error"}
	for want, schedule := range map[string]optim.Schedule{
		"reaches a rate of 0 after 100 steps": optim.Cosine{Steps: 100},
		"ends inside it":                      optim.WarmUp{Steps: 2_000_000},
		"brings the rate to nothing":          optim.StepDecay{Epochs: 2},
	} {
		_, err := gengap.Train(t.Context(), gengap.Config{Data: data.Digits(), Schedule: schedule}, fitted)
		wantError(t, err, gengap.ErrInput, want)
	}
	for _, schedule := range []optim.Schedule{optim.Cosine{Steps: 100, Floor: 0.1}, optim.WarmUp{Steps: 100}} {
		must(gengap.Check(gengap.Config{Data: data.Digits(), Schedule: schedule}, fitted))
	}
}

func TestTheBaselineIsTheCommonestTrainingClass(t *testing.T) {
	res := train(t, gengap.Config{Steps: 1, Data: must(data.FromSlices(data.Slices{
		TrainX: []float32{1, 2, 3, 4}, TrainLabels: []int{1, 1, 0, 1}, TestX: []float32{5, 6, 7}, TestLabels: []int{0, 0, 1},
	}, data.Options{}))})
	for key, want := range map[string]float64{
		"baseline_train_error": 0.25, "baseline_error": 2.0 / 3,
		"baseline_train_loss": -(3*math.Log(0.75) + math.Log(0.25)) / 4, "baseline_loss": -(math.Log(0.75) + 2*math.Log(0.25)) / 3,
	} {
		testutil.WantNearRelative(t, key, defined(t, res, key), want, 1e-6)
	}
}

// A linear model cannot memorise the noise, so its true gap is small, while its clean test error is far below its training error.
func TestUnderLabelNoiseTheGapComparesLikeWithLike(t *testing.T) {
	res := train(t, gengap.Config{Data: digits(data.Options{LabelNoise: 0.4}), Model: models.Linear(), Epochs: 3})
	trainError := defined(t, res, "train_error")
	same(t, "the gap", defined(t, res, "gap"), defined(t, res, "noisy_test_error")-trainError)
	if gap, clean := defined(t, res, "gap"), defined(t, res, "test_error"); !testutil.Near(gap, 0, 0.1) || !(clean <= trainError-0.2) {
		t.Errorf("the gap is %v, with errors of %v on the training rows and %v on clean test rows", gap, trainError, clean)
	}
}
