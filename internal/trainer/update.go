package trainer

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network"
)

// update returns the code that clips the gradient and applies the optimiser's rule.
func (t *Trainer) update() (code []network.Instruction) {
	if t.Clip > 0 {
		factor := t.coefficients.Slice(kernel.KClip, kernel.KClip+1)
		code = append(code, backend.Apply(backend.ClipFactor{Norm: t.Clip}, factor, t.gradients))
	}
	op := backend.Update{Rule: t.Optimizer.Rule(1, 1).Func}
	for _, e := range t.Network.Params {
		op.Starts = append(op.Starts, e.Offset)
	}
	inputs := append([]network.Buffer{t.coefficients, t.gradients}, t.moments...)
	return append(code, backend.Apply(op, t.storage.Weights, inputs...))
}
