package optim_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/optim"
)

// The updates themselves are compared with PyTorch's in internal/testutil/parity.

func TestFactors(t *testing.T) {
	run := optim.Length{StepsPerEpoch: 4, Steps: 6}
	for _, c := range []struct {
		schedule optim.Schedule
		want     []float64
	}{
		{optim.Constant{}, []float64{1, 1}},
		{optim.StepDecay{Steps: 2, Gamma: 0.5}, []float64{1, 1, 0.5, 0.5, 0.25}},
		{optim.StepDecay{Epochs: 1}, []float64{1, 1, 1, 1, 0.1, 0.1, 0.1, 0.1, 0.01}},
		{optim.StepDecay{Epochs: math.MaxInt/2 + 1}, []float64{1, 1, 1, 1, 1}}, // in steps it would overflow to 0
		{optim.Cosine{}, []float64{1, 0.5 + math.Sqrt(3)/4, 0.75, 0.5, 0.25, 0.5 - math.Sqrt(3)/4, 0}},
		{optim.Cosine{Steps: 2, Floor: 0.2}, []float64{1, 0.6, 0.2, 0.2, 0.2}}, // PyTorch's would rise again
		{optim.WarmUp{Steps: 4}, []float64{0.25, 0.5, 0.75, 1, 1}},
		{optim.WarmUp{Steps: 3, Then: optim.Cosine{}}, []float64{1. / 3, 2. / 3, 1, 1, 0.75, 0.25, 0}},
		{optim.WarmUp{Steps: 8, Then: optim.Cosine{}}, []float64{0.125, 0.25}}, // longer than the run
	} {
		if err := c.schedule.Check(run); err != nil {
			t.Errorf("%#v: %v", c.schedule, err)
		}
		var got []float64
		for done := range c.want {
			got = append(got, c.schedule.Factor(done, run))
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-15)); diff != "" {
			t.Errorf("%#v: %s", c.schedule, diff)
		}
	}
}

func TestNoiseIsScaledByTheScheduledRate(t *testing.T) {
	for _, o := range []interface {
		Rule(int, float64) backend.Rule
	}{optim.SGD{LR: 3, Momentum: 0.5}, optim.Adam{LR: 3}, optim.AdamW{LR: 3}, optim.RMSProp{LR: 3}} {
		if rate := o.Rule(1, 0.5).LR; rate != 1.5 {
			t.Errorf("%#v gives the rate %v", o, rate)
		}
	}
}

func TestSenselessOptionsAreNamed(t *testing.T) {
	endless := optim.Length{StepsPerEpoch: 4}
	for _, c := range []struct {
		err  error
		want string
	}{
		{optim.SGD{LR: -1}.Check(), "rate"},
		{optim.SGD{LR: math.NaN()}.Check(), "rate"},
		{optim.SGD{Momentum: 1}.Check(), "momentum"},
		{optim.SGD{Nesterov: true}.Check(), "Nesterov"},
		{optim.SGD{WeightDecay: math.Inf(1)}.Check(), "weight decay"},
		{optim.Adam{Beta1: 1}.Check(), "beta1"},
		{optim.Adam{Beta2: -0.1}.Check(), "beta2"},
		{optim.AdamW{Epsilon: -1}.Check(), "epsilon"},
		{optim.RMSProp{Alpha: 1}.Check(), "alpha"},
		{optim.RMSProp{Momentum: -1}.Check(), "momentum"},

		{optim.StepDecay{}.Check(endless), "either epochs or steps"},
		{optim.StepDecay{Epochs: 1, Steps: 1}.Check(endless), "either epochs or steps"},
		{optim.StepDecay{Steps: -1}.Check(endless), "either epochs or steps"},
		{optim.StepDecay{Steps: 1, Gamma: -1}.Check(endless), "gamma"},
		{optim.Cosine{}.Check(endless), "number of steps"},
		{optim.Cosine{Steps: 5, Floor: 1}.Check(endless), "floor"},
		{optim.WarmUp{}.Check(endless), "at least one step"},
		{optim.WarmUp{Steps: 1, Then: optim.Cosine{}}.Check(endless), "number of steps"},

		{optim.Noise{Langevin: -1}.Check(), "Gaussian noise's sigma"},
		{optim.Noise{Stable: math.NaN(), Alpha: 1}.Check(), "stable noise's sigma"},
		{optim.Noise{Stable: 1}.Check(), "needs an alpha"},
		{optim.Noise{Stable: 1, Alpha: 2.1}.Check(), "not 2.1"},
		{optim.Noise{Stable: 1, Alpha: 1, LayerAlpha: map[string]float64{"fc2": 0}}.Check(), "fc2"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("want an error with %q, got %v", c.want, c.err)
		}
	}
}
