package measuretest

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// made is a measure of one number.
type made func(ctx context.Context, v measures.View) (float64, error)

func (made) Name() string { return "made" }

func (m made) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	number, err := m(ctx, v)
	return []measures.Value{{Key: "made", Number: number}}, err
}

func number(f func(v measures.View) float64) made {
	return func(_ context.Context, v measures.View) (float64, error) { return f(v), nil }
}

func failing(err error) made {
	return func(context.Context, measures.View) (float64, error) { return 0, err }
}

// fixed plans the key "fixed", and gives whatever it holds.
type fixed struct {
	Values  []measures.Value
	Refusal error
}

func giving(values ...measures.Value) fixed { return fixed{Values: values} }

func (fixed) Name() string                                 { return "fixed" }
func (f fixed) Plan(measures.Setup) (measures.Plan, error) { return measures.Plan{}, f.Refusal }

func (f fixed) Measure(context.Context, measures.View) ([]measures.Value, error) {
	return f.Values, nil
}

func windowed(use func(last *float64) float64) made {
	return func(ctx context.Context, v measures.View) (float64, error) {
		d, err := v.Distances(ctx, measures.Window{Size: 2 * fewestSteps, Metric: measures.Euclidean})
		if err != nil {
			return 0, err
		}
		return use(&d.RawSymmetric().Data[1]), nil
	}
}

// since is the steps since it was last taken, which it keeps outside the view.
func since(key func(measures.View) any) made {
	last := map[any]int{}
	return number(func(v measures.View) float64 {
		before := last[key(v)]
		last[key(v)] = v.Step()
		return float64(v.Step() - before%fewestSteps)
	})
}

func peak(ctx context.Context, v measures.View, layer string) (float64, error) {
	if !slices.ContainsFunc(v.Setup().Layers, func(l measures.Layer) bool { return l.Name == layer }) {
		return 1, nil
	}
	tensors, err := v.Activations(ctx, v.Sample(measures.All), layer)
	if err != nil {
		return 0, err
	}
	return float64(slices.Max(tensors[0].Floats())), nil
}

func TestBrokenMeasuresAreCaught(t *testing.T) {
	value := measures.Value{Key: "fixed"}
	broken := map[string]measures.Measure{
		"the measure is nil": nil,
		"it changed the training": number(func(v measures.View) float64 {
			rows := v.Setup().Data.Train()
			x := make([]float32, rows.Len()*side*side)
			blank, err := data.FromSlices(data.Slices{
				TrainX: x, TestX: x, TrainLabels: make([]int, rows.Len()), TestLabels: make([]int, rows.Len()),
			}, data.Options{})
			if err == nil && v.Setup().Data.Classes() > 0 {
				*rows = *blank.Train()
			}
			return 0
		}),
		"it changed the distances":            windowed(func(d *float64) float64 { *d++; return 0 }),
		"in a second run: it does not repeat": number(func(measures.View) float64 { return rand.Float64() }),
		"on 3 threads: it does not repeat":    number(func(v measures.View) float64 { return float64(v.Threads()) }),
		"across a resume: it does not repeat": since(func(v measures.View) any { return v.Setup().Data }),
		"after the run: it does not repeat":   since(func(measures.View) any { return nil }),
		"no value for the key fixed":          giving(),
		"the key fixed twice":                 giving(value, value),
		"fixed/more, which its plan lacks":    giving(value, measures.Value{Key: "fixed/more"}),
		"standard error of fixed is NaN":      giving(measures.Value{Key: "fixed", StdErr: math.NaN()}),
		"one of its facts is not finite":      giving(measures.Value{Key: "fixed", Details: []measures.Detail{{Facts: map[string]float64{"x": math.NaN()}}}}),
		"measure fixed: bad option":           fixed{Refusal: errors.New("bad option")},
		"not applicable on every network":     fixed{Refusal: measures.NotApplicable("never")},
		"made is undefined or not applicable": failing(measures.Undefined("never")),
		"gives no reason":                     failing(measures.Undefined("")),
		"measure made: too late":              failing(measures.NotApplicable("too late")),
		"a linear model: at step 7: measure made: it panicked": number(func(v measures.View) float64 {
			return float64(v.Weights()[2].Floats()[0])
		}),
		"huge weights: at step 7: measure made: made is +Inf": number(func(v measures.View) float64 {
			return math.Exp(math.Abs(float64(v.Weights()[0].Floats()[0])))
		}),
		"a dead layer: at step 7: measure made: made is -Inf": made(func(ctx context.Context, v measures.View) (float64, error) {
			highest, err := peak(ctx, v, "relu2")
			return math.Log(highest), err
		}),
	}
	for want, m := range testutil.SampleMap(5, broken) {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if err := Check(t.Context(), m); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got: %v", err)
			}
		})
	}
}

func TestSoundMeasuresPass(t *testing.T) {
	sound := map[string]measures.Measure{
		"a window longer than the shortest run": windowed(func(d *float64) float64 { return *d }),
		"the view's random stream":              number(func(v measures.View) float64 { return v.Random("made").Float64() }),
		"saved state": made(func(_ context.Context, v measures.View) (float64, error) {
			calls := 0
			err := v.LoadState(&calls)
			return float64(calls), errors.Join(err, v.SaveState(calls+1))
		}),
	}
	for name, m := range testutil.SampleMap(3, sound) {
		if err := Check(t.Context(), m); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestACancelledCheckBlamesNoMeasure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Check(ctx, giving()); err == nil || err.Error() != context.Canceled.Error() {
		t.Errorf("got %v", err)
	}
}
