package flatness_test

import (
	"context"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// atStart shows a config's network before its first step.
func atStart(t *testing.T, c gengap.Config, look func(v measures.View)) {
	t.Helper()
	c.Steps, c.Threads = 1, 1
	must(gengap.Train(t.Context(), c, hooks.Func(hooks.Schedule{Start: true}, func(_ context.Context, e hooks.Event) error {
		look(e)
		return nil
	})))
}

// withWeights shows a network with given weights on given training rows.
func withWeights(t *testing.T, s data.Slices, model nn.Layer, theta []float32, look func(v measures.View)) {
	t.Helper()
	s.TestX, s.TestLabels, s.TestY = s.TrainX, s.TrainLabels, s.TrainY
	set := must(data.FromSlices(s, data.Options{Unscaled: true}))
	atStart(t, gengap.Config{Data: set, Model: model}, func(v measures.View) { look(must(v.With(theta))) })
}

// trained shows a network after some training on digits.
func trained(t *testing.T, model nn.Layer, look func(v measures.View)) {
	t.Helper()
	c := gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 200})), Model: model, Steps: 400, Threads: 1, Evaluate: hooks.AtEnd()}
	if err := must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error { look(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got measures.Value, want, tolerance float64) {
	t.Helper()
	if got.Undefined != "" || !testutil.Near(got.Number, want, tolerance) {
		t.Errorf("%s is %+v, want %.7g within %.2g", what, got, want, tolerance)
	}
}

func number(x float64) measures.Value { return measures.Value{Number: x} }
