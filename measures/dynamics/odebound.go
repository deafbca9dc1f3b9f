package dynamics

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
	"github.com/gengap/gengap/measures/internal/bound"
	"github.com/gengap/gengap/nn"
)

// ODEBound is a norm over √n, for a model in continuous time. Its part /norm is that norm.
//
// For a neural ODE it is ‖θ‖_{1,∞}, the sum of the absolute weights and biases of the field. That is a
// plain measure, as the bound of Marion 2023 has a factor that is exponential in it. For an LPV
// system it is that of [LPVSystem.H2], and the value is a bound term (Rácz et al. 2023).
type ODEBound struct {
	Lambda float64 `help:"the weight λ of an LPV system's norm, at least its number of scheduling signals; default that number"`
}

// Name returns ode_bound.
func (ODEBound) Name() string { return "ode_bound" }

// Plan declines a network that is neither an LPV system alone nor has one neural ODE.
func (b ODEBound) Plan(s measures.Setup) (measures.Plan, error) {
	plan := measures.Plan{Keys: []string{b.Name(), b.Name() + "/norm"}, Options: b}
	if b.Lambda < 0 || !kernel.Finite(b.Lambda) {
		return plan, fault.Inputf("lambda is %v; it must be finite, and not negative", b.Lambda)
	}
	layer, varying := lpvLayer(s)
	if !varying {
		if _, err := systems.FieldOf(s, nil); err != nil {
			return plan, fmt.Errorf("%w; this measure takes one, or an LPV system", err)
		}
		if b.Lambda != 0 {
			return plan, fault.Inputf("lambda is for an LPV system, and the network is a neural ODE")
		}
		return plan, nil
	}
	if _, err := systems.LPVOf(s, nil); err != nil {
		return plan, err
	}
	if layer.States > mostLPVStates {
		return plan, measures.NotApplicable("the system has %d states; its norm is solved for with at most %d", layer.States, mostLPVStates)
	}
	signals := float64(layer.Scheduling)
	b.Lambda = cmp.Or(b.Lambda, signals)
	if b.Lambda < signals {
		return plan, fault.Inputf("lambda is %v; it must be at least %v, the number of scheduling signals", b.Lambda, signals)
	}
	plan.Options = b
	return plan, nil
}

func lpvLayer(s measures.Setup) (layer nn.LPV, found bool) {
	found = slices.ContainsFunc(s.Layers, func(l measures.Layer) (ok bool) {
		layer, ok = l.Options.(nn.LPV)
		return ok
	})
	return layer, found
}

// Measure returns the values in the order of the plan's keys.
func (b ODEBound) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := b.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	var norm float64
	headline := measures.Value{Key: plan.Keys[0]}
	if _, varying := lpvLayer(v.Setup()); varying {
		norm, err = lpvNorm(v, plan.Options.(ODEBound).Lambda)
		headline = gapTerm(plan.Keys[0])
		headline.Note = "the inputs' L2 norm, one more than the number of scheduling signals, the loss's Lipschitz constant and the confidence term are missing"
	} else {
		norm, err = fieldNorm(v)
		headline.Kind, headline.Note = measures.Plain, "no bound term: the theorem's other factor is exponential in this norm"
	}
	if err != nil {
		return bound.Undefined(err, plan.Keys, headline)
	}
	headline.Number = norm / math.Sqrt(float64(v.Setup().Data.Train().IndependentLen()))
	return []measures.Value{headline, {Key: plan.Keys[1], Number: norm}}, nil
}

func lpvNorm(v measures.View, lambda float64) (float64, error) {
	system, err := systems.LPVOf(v.Setup(), v.Weights())
	if err != nil {
		return 0, err
	}
	return LPVSystem{system.A, system.B, system.C}.H2(lambda)
}

func fieldNorm(v measures.View) (float64, error) {
	field, err := systems.FieldOf(v.Setup(), v.Weights())
	if err != nil {
		return 0, err
	}
	return checkRange(floats.Norm(field.Weight.RawMatrix().Data, 1) + floats.Norm(field.Bias, 1))
}
