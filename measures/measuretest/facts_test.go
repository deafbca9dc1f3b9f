package measuretest

import (
	"math"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

func TestIncoherentFactsAreCaught(t *testing.T) {
	incoherent := map[string]measures.Value{
		"unknown Kind":        {Kind: "bound"},
		"unknown On":          {Kind: measures.BoundTerm, On: "loss"},
		"unknown Of":          {Kind: measures.BoundTerm, Of: "pruned"},
		"unknown Reads":       {Reads: "train"},
		"but its Kind is":     {On: measures.OnGap},
		"a Delta of 5":        {Kind: measures.Certificate, Delta: 5},
		"a Delta of NaN":      {Kind: measures.BoundTerm, Delta: math.NaN()},
		"cannot be a mere":    {Kind: measures.Certificate, On: measures.Factor, Delta: 0.05},
		"and states no Delta": {Kind: measures.Certificate},
	}
	for want, v := range testutil.SampleMap(3, incoherent) {
		v.Key = "fixed"
		if err := Check(t.Context(), giving(v)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	sound := measures.Value{Key: "fixed", Kind: measures.Certificate, On: measures.OnGap, Of: measures.Decoded, Delta: 0.01}
	if err := Check(t.Context(), giving(sound)); err != nil {
		t.Error(err)
	}
}

func TestBoundTermsKeepTheirFactsUnderAnyName(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 100, TestRows: 20})
	if err != nil {
		t.Fatal(err)
	}
	sensitivity, bound := tangent.Sensitivity{Rows: 10}, trajectory.PHBound{Window: 60, Delta: 0.01}
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.MLP(6), Steps: 80, Threads: 1},
		hooks.Measure(hooks.AtEnd(), sensitivity, bound, measures.As("a", sensitivity), measures.As("b", bound)))
	if err != nil {
		t.Fatal(err)
	}
	type facts struct {
		on    measures.Target
		delta float64
	}
	for key, want := range map[string]facts{
		"tangent_sensitivity": {}, "tangent_sensitivity/run_max": {on: measures.Factor}, "a/run_max": {on: measures.Factor},
		"ph_bound/euclidean": {measures.OnGap, 0.01}, "b/euclidean": {measures.OnGap, 0.01},
	} {
		if v := res.Value(key); v.Undefined != "" || (facts{v.On, v.Delta}) != want {
			t.Errorf("%s is %+v, want %+v", key, v.Value, want)
		}
	}
}
