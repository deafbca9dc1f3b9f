package trajectory

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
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

func fewDigits() *data.Set {
	return must(data.Digits().With(data.Options{TrainRows: 150, TestRows: 90}))
}

func regression() *data.Set {
	rng, s := seeded(), data.Slices{Shape: []int{3}}
	for range 200 {
		a, b, c := rng.Float32(), rng.Float32(), rng.Float32()
		s.TrainX, s.TrainY = append(s.TrainX, a, b, c), append(s.TrainY, a*b-c)
	}
	return must(data.FromSlices(s, data.Options{}))
}

func runs() map[string]gengap.Config {
	return map[string]gengap.Config{
		"MLP":        {Data: fewDigits(), Model: models.MLP(8), Steps: 200},
		"CNN":        {Data: fewDigits(), Model: models.CNN([]int{2}), Steps: 200},
		"regression": {Data: regression(), Model: models.MLP(8), Optimizer: optim.SGD{}, Steps: 200},
	}
}

func TestEveryMeasureGivesItsKeysOnAnyThreads(t *testing.T) {
	const window = 150
	ms := []measures.Measure{WorstGap{Window: window, Rows: 30}, TailIndex{Samples: 64}, NoiseScale{}}
	for _, metric := range []measures.Metric{measures.Euclidean, measures.Loss} {
		ms = append(ms, PHDim{Window: window, Metric: metric}, BoxDim{Window: window, Metric: metric},
			LifetimeSum{Window: window, Metric: metric}, StepLength{Window: window, Metric: metric},
			Magnitude{Window: window, Metric: metric}, PositiveMagnitude{Window: window, Metric: metric},
			PHBound{Window: window, Metric: metric})
	}
	for name, c := range runs() {
		c.Threads = 1
		one := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), ms...)))
		c.Threads = 2
		two := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), ms...)))
		for _, m := range ms {
			for _, key := range must(measures.PlanOf(m, measures.Setup{Data: c.Data})).Keys {
				if got := one.Value(key); got.Undefined != "" || !cmp.Equal(got, two.Value(key)) {
					t.Errorf("%s: %+v on one thread, and %+v on two", name, got, two.Value(key))
				}
			}
		}
	}
}

func TestBoundTermUsesTheSameDimension(t *testing.T) {
	res := must(gengap.Train(t.Context(), runs()["MLP"], hooks.Measure(hooks.AtEnd(),
		PHDim{Window: 100, Draws: 2, From: 0.1}, PHBound{Window: 100, Draws: 2, From: 0.1, Delta: 0.01})))
	got, want := res.Value("ph_bound/euclidean"), math.Sqrt((res.Value("ph_dim/euclidean").Number+math.Log(100))/150)
	if !testutil.NearRelative(got.Number, want, 1e-14) || got.Kind != measures.BoundTerm || !strings.Contains(got.Note, "mutual information") {
		t.Errorf("got %+v, want %v", got, want)
	}
}

func TestWorstGapAndStepLengthAgreeWithTheLiveRun(t *testing.T) {
	const window = 60
	for name, c := range runs() {
		var gaps, steps []float64
		var last []float32
		watch := hooks.Func(hooks.EverySteps(1), func(ctx context.Context, e hooks.Event) error {
			var theta []float32
			for _, w := range e.Weights() {
				theta = append(theta, w.Floats()...)
			}
			step := 0.0
			for k := range last {
				step = math.Hypot(step, float64(theta[k])-float64(last[k]))
			}
			gap, err := e.Value(ctx, "gap")
			gaps, steps, last = append(gaps, math.Abs(gap.Number)), append(steps, step), theta
			return err
		})
		res := must(gengap.Train(t.Context(), c, watch, hooks.Measure(hooks.AtEnd(),
			WorstGap{Window: window}, StepLength{Window: window}, measures.As("rough", WorstGap{Window: window, Rows: 30}))))
		if got, want := res.Value("worst_gap"), slices.Max(gaps[len(gaps)-window:]); !testutil.NearRelative(got.Number, want, 1e-9) || got.StdErr != 0 {
			t.Errorf("%s: got %+v, want %v", name, got, want)
		}
		if got, want := res.Value("step_length/euclidean"), stat.Mean(steps[len(steps)-window+1:], nil); !testutil.NearRelative(got.Number, want, 1e-5) {
			t.Errorf("%s: got %+v, want %v", name, got, want)
		}
		if got := res.Value("rough"); !(got.StdErr > 0) || !strings.Contains(got.Note, "subset") {
			t.Errorf("%s, on few rows: %+v", name, got)
		}
	}
}

// A linear model's gradient on one row is 2(w·x + b − y)·(x, 1).
func TestNoiseScaleOfALinearModel(t *testing.T) {
	c := gengap.Config{Data: regression(), Model: models.Linear(), Optimizer: optim.SGD{LR: 0.01, Momentum: 0.5}, Batch: 16, Steps: 20}
	res, rows := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), NoiseScale{}))), c.Data.Train()
	gradients := mat.NewDense(4, rows.Len(), nil)
	err := res.Inspect(func(v measures.View) error {
		theta, x, y := slices.Concat(v.Weights()[0].Floats(), v.Weights()[1].Floats()), []float32{3: 1}, []float32{0}
		for i := range rows.Len() {
			rows.Input(i, x[:3])
			rows.Target(i, y)
			miss := -float64(y[0])
			for k := range x {
				miss += float64(theta[k]) * float64(x[k])
			}
			for k := range x {
				gradients.Set(k, i, 2*miss*float64(x[k]))
			}
		}
		return nil
	})
	var trace, signal float64
	for k := range 4 {
		mean, variance := stat.PopMeanVariance(gradients.RawRowView(k), nil)
		trace, signal = trace+variance, signal+mean*mean
	}
	for key, want := range map[string]float64{
		"noise_scale": trace / signal, "noise_scale/trace": trace, "noise_scale/sde": 0.01 * (float64(rows.Len())/16 - 1) / 0.5,
	} {
		if got := res.Value(key); err != nil || !testutil.NearRelative(got.Number, want, 1e-5) || got.StdErr != 0 {
			t.Errorf("got %+v, %v; want %v", got, err, want)
		}
	}
}

// Minibatch means of light-tailed rows are Gaussian, however unequal the coordinates.
func TestTailIndexOfALinearModelIsTwo(t *testing.T) {
	c := gengap.Config{Data: regression(), Model: models.Linear(), Steps: 20}
	got := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), TailIndex{Samples: 40_000}))).Value("tail_index")
	if !testutil.Near(got.Number, 2, 3*got.StdErr) || !(got.StdErr <= 0.05) {
		t.Errorf("got %+v", got)
	}
}

func TestAFrozenRun(t *testing.T) {
	c := gengap.Config{Data: fewDigits(), Optimizer: optim.Adam{}, Frozen: true, Batch: 150, Steps: 30}
	res := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), PHBound{Window: 30}, BoxDim{Window: 30},
		LifetimeSum{Window: 30}, StepLength{Window: 30}, Magnitude{Window: 30}, WorstGap{}, TailIndex{}, NoiseScale{})))
	for key, reason := range map[string]string{
		"ph_bound/euclidean": "did not move", "box_dim/euclidean": "did not move", "worst_gap": "needs 999 steps",
		"tail_index": "no noise", "noise_scale/sde": "for SGD",
		"lifetime_sum/euclidean": "did not move", "magnitude/euclidean": "did not move",
	} {
		if got := res.Value(key); !strings.Contains(got.Undefined, reason) {
			t.Errorf("got %+v, want %q", got, reason)
		}
	}
	if got := res.Value("step_length/euclidean"); got.Number != 0 {
		t.Errorf("got %+v, want 0", got)
	}
}

// Near a minimum the mean gradient of a few rows is mostly their noise.
func TestASubsetsNoiseScaleIsRightOrUndefined(t *testing.T) {
	res := must(gengap.Train(t.Context(), gengap.Config{Data: data.Digits()}))
	exact := must(res.Measure(t.Context(), NoiseScale{Rows: measures.All}))[0].Number
	for _, rows := range []measures.Count{50, 100, 200, 500, 1400} {
		if got := must(res.Measure(t.Context(), NoiseScale{Rows: rows}))[0]; got.Undefined == "" && !testutil.Near(got.Number, exact, 3*got.StdErr) {
			t.Errorf("%d rows give %v ± %v, and all rows %v", rows, got.Number, got.StdErr, exact)
		}
	}
}

func TestBadOptionsAreRefusedBeforehand(t *testing.T) {
	for m, mention := range map[measures.Planner]string{
		PHDim{Rows: 50}: "euclidean", StepLength{Rows: measures.All}: "euclidean", LifetimeSum{Alpha: math.Inf(1)}: "alpha",
		BoxDim{From: -1}: "from", PositiveMagnitude{Scale: -1}: "scale", PHBound{Delta: 1}: "delta", PHBound{Sizes: 1}: "sizes",
		WorstGap{Window: -1}: "window", WorstGap{Rows: -2}: "rows", NoiseScale{Rows: 2}: "rows",
		TailIndex{Samples: 3}: "samples", TailIndex{Batch: -1}: "batch", TailIndex{Batch: 50, Rows: 50}: "no noise",
	} {
		if _, err := m.Plan(measures.Setup{Data: data.Digits()}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), mention) {
			t.Errorf("%#v: %v", m, err)
		}
	}
}
