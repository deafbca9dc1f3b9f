package trainer

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
)

// This file takes a pass's gradient again, at other weights: for SAM, and for a user's optimiser.
// The batch and the masks are those of the pass, and no running statistic moves.

// gradientAt returns the code for the gradient at some weights, and for any other outputs.
func (t *Trainer) gradientAt(p *pass, weights, gradients network.Buffer, outputs ...network.Binding) ([]network.Instruction, error) {
	at := t.Network.Bind(p.graph, network.Storage{Weights: weights, Statistics: t.storage.Statistics})
	return plan.Code(t.temporaries.Rewind(), slices.Concat(p.inputs, at), append(outputs, t.Network.Params.Bind(p.gradients, gradients)...))
}

// ascend returns SAM's code, which replaces the gradient g by that at θ + ρ·g/‖g‖. θ itself is not touched.
func (t *Trainer) ascend(p *pass) ([]network.Instruction, error) {
	if t.SAM == 0 {
		return nil, nil
	}
	size := t.Network.Params.Size()
	shifted, norm := t.shifted.Slice(0, size), t.shifted.Slice(size, size+1)
	code, err := t.gradientAt(p, shifted, t.gradients)
	return append([]network.Instruction{
		normalize(shifted, t.gradients, norm, t.SAM, tiny),
		backend.Apply(ops.Binary{Func: kernel.Add}, shifted, shifted, t.storage.Weights),
	}, code...), err
}

// An extraPass is a program for the gradient at weights of its own.
type extraPass struct {
	program                    backend.Program
	weights, gradients, losses network.Buffer
}

func (t *Trainer) compileAgain(p *pass) (*extraPass, error) {
	weights, err1 := t.device.Floats(t.Network.Params.Size())
	gradients, err2 := t.device.Floats(t.Network.Params.Size())
	losses, err3 := t.device.Floats(len(p.lossValues))
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	code, err := t.gradientAt(p, weights, gradients, network.Binding{Node: p.graph.Losses, Buffer: losses})
	if err != nil {
		return nil, err
	}
	program, err := t.device.Compile(code)
	if err != nil {
		return nil, err
	}
	return &extraPass{program, weights, gradients, losses}, nil
}
