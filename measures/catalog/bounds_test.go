package catalog

import (
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/measures/compression"
	"github.com/gengap/gengap/measures/retrain"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func TestBoundsStateTheirFactsUnderAnyName(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 30, Unscaled: true})
	if err != nil {
		t.Fatal(err)
	}
	type facts struct {
		On    measures.Target
		Of    measures.Subject
		Delta float64
		Reads measures.Split
	}
	want := map[string]facts{
		"a":            {measures.OnError, measures.Trained, 0.01, measures.TestRows},
		"b":            {measures.OnError, measures.Trained, 0.035, ""}, // a bound term, for its biases
		"c":            {measures.OnGap, measures.Trained, 0.02, ""},
		"d":            {measures.OnError, measures.Decoded, 0.035, ""},
		"d/arora":      {measures.OnGap, measures.Decoded, 0, ""},
		"d/test_error": {Reads: measures.TestRows},
	}
	run, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.MLP(4), Optimizer: optim.SGD{LR: 0.1}, Steps: 5, Threads: 1},
		hooks.Measure(hooks.AtEnd(),
			measures.As("a", bounds.TestSet{Delta: 0.01}), measures.As("b", bounds.SpectralMargin{}),
			measures.As("c", retrain.Stability{Delta: 0.02}), measures.As("d", compression.Bound{Untuned: true})))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range want {
		v := run.Value(key)
		if got := (facts{v.On, v.Of, v.Delta, v.Reads}); got != want {
			t.Errorf("%s has %+v, want %+v", key, got, want)
		}
	}
}
