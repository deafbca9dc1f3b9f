package main

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/optim"
)

// Lion moves each weight by the rate, in the direction of a sign (Chen et al. 2023).
type Lion struct{ LR, Beta1, Beta2, WeightDecay float64 }

// Check implements optim.Optimizer.
func (o Lion) Check() error {
	if !(o.LR >= 0 && min(o.Beta1, o.Beta2) >= 0 && max(o.Beta1, o.Beta2) < 1) {
		return errors.New("the rate cannot be negative, and each beta must lie in [0, 1)")
	}
	return nil
}

// Update implements optim.Optimizer.
func (o Lion) Update(s *optim.Step) error {
	rate, decay := float32(o.LR*s.Factor), float32(o.WeightDecay)
	beta1, beta2 := float32(o.Beta1), float32(o.Beta2)
	for _, p := range s.Params {
		m := s.StateOf(p, "momentum")
		for i, g := range p.Gradient {
			sign := float32(cmp.Compare(beta1*m[i]+(1-beta1)*g, 0))
			p.Weights[i] -= rate * (sign + decay*p.Weights[i])
			m[i] = beta2*m[i] + (1-beta2)*g
		}
	}
	return nil
}

// ASAM is adaptive SAM (Kwon et al. 2021). SGD is given the gradient at θ + ρ·T²g/‖Tg‖, where T is
// |θ| + Eta for weights and 1 for biases, so that the neighbourhood follows each weight's scale.
type ASAM struct{ LR, Momentum, Rho, Eta float64 }

func (o ASAM) base() optim.SGD { return optim.SGD{LR: o.LR, Momentum: o.Momentum} }

// Check implements optim.Optimizer.
func (o ASAM) Check() error { return o.base().Check() }

// Update implements optim.Optimizer.
func (o ASAM) Update(s *optim.Step) error {
	squares := 0.0
	for _, p := range s.Params {
		for i, g := range p.Gradient {
			squares += math.Pow(o.scale(p, i)*float64(g), 2)
		}
	}
	var before [][]float32
	for _, p := range s.Params {
		before = append(before, slices.Clone(p.Weights))
		for i, g := range p.Gradient {
			p.Weights[i] += float32(o.Rho * math.Pow(o.scale(p, i), 2) * float64(g) / (math.Sqrt(squares) + 1e-16))
		}
	}
	if _, err := s.Recompute(); err != nil {
		return err
	}
	for i, p := range s.Params {
		copy(p.Weights, before[i])
	}
	return o.base().Update(s)
}

// scale returns an element of T.
func (o ASAM) scale(p optim.Param, i int) float64 {
	if strings.HasSuffix(p.Name, ".bias") {
		return 1
	}
	return math.Abs(float64(p.Weights[i])) + o.Eta
}
