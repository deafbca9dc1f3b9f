package backend

import "github.com/gengap/gengap/internal/engine/kernel"

// A Rule is one update of an optimiser: a kernel and its coefficients. The formulas that
// use them are given with kernel.KRate.
type Rule struct {
	Func                                      kernel.Func
	Rate, Decay, M, V, Epsilon, First, Second float64
	// LR is the scheduled learning rate, before any bias correction. It scales injected noise.
	LR float64
}

// Moments returns how many vectors of state the rule keeps: its operands, but for the
// weights and the gradient.
func (r Rule) Moments() int { return r.Func.Operands() - 2 }

// Coefficients returns the first input of an Update, with no clipping.
func (r Rule) Coefficients() [8]float32 {
	return [8]float32{
		kernel.KRate: float32(r.Rate), kernel.KClip: 1, kernel.KDecay: float32(r.Decay), kernel.KM: float32(r.M),
		kernel.KV: float32(r.V), kernel.KEpsilon: float32(r.Epsilon), kernel.KFirst: float32(r.First), kernel.KSecond: float32(r.Second),
	}
}
