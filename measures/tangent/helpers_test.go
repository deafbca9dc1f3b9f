package tangent

import (
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func digits(rows int) *data.Set {
	return must(data.Digits().With(data.Options{TrainRows: rows, TestRows: 10}))
}

// curve is a regression of one target on three features.
func curve(rows int) *data.Set {
	var s data.Slices
	for i := range rows {
		t := float64(i)
		s.TrainX = append(s.TrainX, float32(math.Sin(t)), float32(math.Cos(2*t)), float32(math.Sin(5*t)))
		s.TrainY = append(s.TrainY, float32(math.Sin(3*t)))
	}
	s.TestX, s.TestY = s.TrainX, s.TrainY
	return must(data.FromSlices(s, data.Options{}))
}

func trained(t *testing.T, set *data.Set, model nn.Layer, hs ...hooks.Hook) *gengap.Result {
	return must(gengap.Train(t.Context(), gengap.Config{Data: set, Model: model, Steps: 10, Batch: 8, Threads: 1}, hs...))
}

// take returns a measure's values of a finished run, by key.
func take(t *testing.T, run *gengap.Result, m measures.Measure) map[string]measures.Value {
	byKey := map[string]measures.Value{}
	for _, record := range must(run.Measure(t.Context(), m)) {
		byKey[record.Key] = record.Value
	}
	return byKey
}

func inspect(t *testing.T, run *gengap.Result, look func(v measures.View)) {
	t.Helper()
	if err := run.Inspect(func(v measures.View) error { look(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func setupOf(t *testing.T, set *data.Set, model nn.Layer) (setup measures.Setup) {
	inspect(t, must(gengap.Train(t.Context(), gengap.Config{Data: set, Model: model, Steps: 1, Batch: 2})), func(v measures.View) { setup = v.Setup() })
	return setup
}
