// Package optim holds optimisers, schedules for their rate, and injected noise.
// All are plain values of options; an optimiser's state is kept by the trainer.
//
// The optimisers follow PyTorch's formulas. A rate of 0 stands for the default, which is the
// command's; a run in which nothing is to move sets Frozen in its Config.
package optim

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// An Optimizer is an update rule. A run compiles this package's into its step, and calls the Update of any
// other on the host. Package optimtest checks one of your own.
//
// Its exported fields are its options, and are stored with the run. If one is LR, of type float64, that is
// its learning rate, by which noise is scaled.
type Optimizer interface {
	// Check reports options that make no sense.
	Check() error
	// Update changes the weights in a step's Params. A step may be replayed, so it must depend only on the
	// options and on the step, and keep all that it remembers in the step's State. It may call
	// the Update of another optimiser.
	Update(s *Step) error
}

// SGD is stochastic gradient descent. With g the gradient plus WeightDecay·θ, an update is
//
//	m = Momentum·m + g;  θ −= LR·m,
//
// or θ −= LR·(g + Momentum·m) if Nesterov is set.
type SGD struct {
	LR          float64 // default 0.05, and in regression 0.01
	Momentum    float64
	Nesterov    bool
	WeightDecay float64
}

// Check implements Optimizer.
func (o SGD) Check() error {
	if o.Nesterov && o.Momentum == 0 {
		return errors.New("the Nesterov update needs a momentum")
	}
	return cmp.Or(notNegative("rate", o.LR), belowOne("momentum", o.Momentum), notNegative("weight decay", o.WeightDecay))
}

// Update implements Optimizer.
func (o SGD) Update(s *Step) error { return s.apply(o.LR, o.Rule(s.Number, s.Factor)) }

// Rule returns the kernel and the coefficients of an update, for a run to compile. It may change in any release.
func (o SGD) Rule(_ int, factor float64) backend.Rule {
	rule := backend.Rule{Func: kernel.Momentum, LR: o.LR * factor, Rate: o.LR * factor, Decay: o.WeightDecay, M: o.Momentum, First: 1}
	if o.Momentum == 0 {
		rule.Func = kernel.Descend
	}
	if o.Nesterov {
		rule.First, rule.Second = o.Momentum, 1
	}
	return rule
}

// Adam is the method of Kingma and Ba (2015). With g the gradient plus WeightDecay·θ, update t is
//
//	m = β₁·m + (1 − β₁)·g;  v = β₂·v + (1 − β₂)·g²
//	θ −= LR·m̂/(√v̂ + ε),  where m̂ = m/(1 − β₁ᵗ) and v̂ = v/(1 − β₂ᵗ).
type Adam struct {
	LR          float64 // default 0.001
	Beta1       float64 // default 0.9
	Beta2       float64 // default 0.999
	Epsilon     float64 // default 1e-8
	WeightDecay float64
}

// Check implements Optimizer.
func (o Adam) Check() error {
	return cmp.Or(notNegative("rate", o.LR), belowOne("beta1", o.Beta1), belowOne("beta2", o.Beta2),
		notNegative("epsilon", o.Epsilon), notNegative("weight decay", o.WeightDecay))
}

// Update implements Optimizer.
func (o Adam) Update(s *Step) error { return s.apply(o.LR, o.Rule(s.Number, s.Factor)) }

// Rule returns the kernel and the coefficients of an update, for a run to compile. It may change in any release.
func (o Adam) Rule(step int, factor float64) backend.Rule {
	beta1, beta2 := cmp.Or(o.Beta1, defaults.Beta1), cmp.Or(o.Beta2, defaults.Beta2)
	return backend.Rule{
		Func: kernel.Adam, LR: o.LR * factor, Rate: o.LR * factor / (1 - math.Pow(beta1, float64(step))),
		Decay: o.WeightDecay, M: 1 - beta1, V: 1 - beta2, Epsilon: cmp.Or(o.Epsilon, defaults.Epsilon),
		First: 1, Second: 1 / math.Sqrt(1-math.Pow(beta2, float64(step))),
	}
}

// AdamW is Adam with decoupled weight decay (Loshchilov and Hutter 2019): each update first multiplies
// θ by 1 − LR·WeightDecay. The zero value has PyTorch's decay of 0.01. Once any field is set, a
// WeightDecay of 0 means none.
type AdamW Adam

// Check implements Optimizer.
func (o AdamW) Check() error { return Adam(o).Check() }

// Update implements Optimizer.
func (o AdamW) Update(s *Step) error { return s.apply(o.LR, o.Rule(s.Number, s.Factor)) }

// Rule returns the kernel and the coefficients of an update, for a run to compile. It may change in any release.
func (o AdamW) Rule(step int, factor float64) backend.Rule {
	rule := Adam(o).Rule(step, factor)
	rule.Decay, rule.First = 0, 1-o.LR*factor*o.WeightDecay
	return rule
}

// RMSProp divides the gradient by the root of its running mean square. With g the gradient plus
// WeightDecay·θ, an update is
//
//	v = α·v + (1 − α)·g²;  m = Momentum·m + g/(√v + ε);  θ −= LR·m.
type RMSProp struct {
	LR          float64 // default 0.01
	Alpha       float64 // the mean's decay; default 0.99
	Epsilon     float64 // default 1e-8
	Momentum    float64
	WeightDecay float64
}

// Check implements Optimizer.
func (o RMSProp) Check() error {
	return cmp.Or(notNegative("rate", o.LR), belowOne("alpha", o.Alpha), belowOne("momentum", o.Momentum),
		notNegative("epsilon", o.Epsilon), notNegative("weight decay", o.WeightDecay))
}

// Update implements Optimizer.
func (o RMSProp) Update(s *Step) error { return s.apply(o.LR, o.Rule(s.Number, s.Factor)) }

// Rule returns the kernel and the coefficients of an update, for a run to compile. It may change in any release.
func (o RMSProp) Rule(_ int, factor float64) backend.Rule {
	return backend.Rule{
		Func: kernel.RMSProp, LR: o.LR * factor, Rate: o.LR * factor, Decay: o.WeightDecay,
		M: o.Momentum, V: 1 - cmp.Or(o.Alpha, defaults.RMSPropAlpha), Epsilon: cmp.Or(o.Epsilon, defaults.Epsilon),
	}
}

func notNegative(name string, x float64) error {
	if !(x >= 0) || math.IsInf(x, 1) {
		return fmt.Errorf("the %s must be a finite number, 0 or more, not %v", name, x)
	}
	return nil
}

func belowOne(name string, x float64) error {
	if !(x >= 0 && x < 1) {
		return fmt.Errorf("the %s must be at least 0 and below 1, not %v", name, x)
	}
	return nil
}
