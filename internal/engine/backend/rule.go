package backend

import "github.com/gengap/gengap/internal/engine/kernel"

// A Rule is one update of an optimiser. The formulas that use its coefficients
// stand beside kernel.KRate.
type Rule struct {
	Func                                      kernel.Func
	Rate, Decay, M, V, Epsilon, First, Second float64
	// LR is the scheduled rate before any correction, which scales injected noise.
	LR float64
}

// RuleOf gives update number step of an optim.Optimizer, with its rate multiplied by a factor.
// Package optim sets it, which keeps rules out of the exported API.
var RuleOf func(optimizer any, step int, factor float64) Rule

// Moments returns how many vectors of state the rule keeps.
func (r Rule) Moments() int {
	switch r.Func {
	case kernel.Descend:
		return 0
	case kernel.Momentum:
		return 1
	}
	return 2
}

// Coefficients returns the first input of an Update, with no clipping.
func (r Rule) Coefficients() [8]float32 {
	return [8]float32{
		kernel.KRate: float32(r.Rate), kernel.KClip: 1, kernel.KDecay: float32(r.Decay), kernel.KM: float32(r.M),
		kernel.KV: float32(r.V), kernel.KEpsilon: float32(r.Epsilon), kernel.KFirst: float32(r.First), kernel.KSecond: float32(r.Second),
	}
}
