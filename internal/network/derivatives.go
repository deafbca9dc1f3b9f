package network

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
)

// A Quantity is a number whose gradient by θ can be had. With f the outputs of a
// row x, and c and v given:
type Quantity int

// The quantities, summed over rows.
const (
	MeanLoss    Quantity = iota // the loss, over the number of rows
	MixedOutput                 // ⟨c, f⟩
	MixedSlope                  // ⟨v, ∂⟨c, f⟩/∂x⟩
)

// A GradientRequest asks for one gradient.
type GradientRequest struct {
	Quantity
	Source    backend.Source
	Rows      []int
	Mix       []float32 // c, for each row
	Direction []float32 // v, for each row, in PyTorch's order
	Batched   bool      // batch normalisation uses the statistics of these rows
}

type derivativeKey struct {
	Quantity
	source  backend.Source
	rows    int
	batched bool
}

// A derivative answers the requests of one key.
type derivative struct {
	program        backend.Program
	rows           backend.Buffer[uint32]
	mix, direction Buffer
}

// differentiator is the part of an Evaluator that takes gradients.
type differentiator struct {
	derivatives cache[derivativeKey, *derivative]
	gradient    Buffer
	scratch     []float32
	probers     cache[string, *prober]
	batchPasses cache[derivativeKey, *batchPass]
}

var (
	errTrainingOnly = errors.New("the model has parameters that it uses only in training")
	errFirstOrder   = errors.New("the model has stock gorgonia ops, which give first derivatives only")
)

// Gradient writes the requested gradient to dst, in PyTorch's order.
func (e *Evaluator) Gradient(q GradientRequest, dst []float32) error {
	key := derivativeKey{q.Quantity, q.Source, len(q.Rows), q.Batched}
	d, err := e.derivatives.get(key, func() (*derivative, error) { return e.differentiate(key) })
	if err != nil {
		return err
	}
	d.rows.Write(words(q.Rows))
	d.mix.Write(q.Mix)
	d.direction.Write(rowsFromTorch(q.Direction, e.network.Input))
	if err := d.program.Run(); err != nil {
		return err
	}
	e.gradient.Read(e.scratch)
	e.network.Params.CopyToTorch(dst, e.scratch)
	return e.device.Err()
}

func (e *Evaluator) differentiate(key derivativeKey) (*derivative, error) {
	n := e.network
	g, err := n.evaluationGraph(key.rows, key.batched)
	if err == nil && e.gradient == nil {
		e.scratch = make([]float32, n.Params.Size())
		e.gradient, err = e.device.Floats(n.Params.Size())
	}
	if err != nil {
		return nil, err
	}
	var mix, direction *ops.Node
	var gradients []*ops.Node
	if err := ops.Build(func() error {
		mix = ops.InputLike(g.Output, "mix")
		direction = ops.InputLike(g.X, "direction")
		gradients, err = n.gradients(g, key.Quantity, mix, direction)
		return err
	}); err != nil {
		return nil, err
	}

	inputs, err := plan.Allocate(e.device, mix, direction)
	if err != nil {
		return nil, err
	}
	program, rows, err := n.Compile(e.shared.Rewind(), g, e.Storage, key.source, n.Params.Bind(gradients, e.gradient), inputs...)
	return &derivative{program, rows, inputs[0].Buffer, inputs[1].Buffer}, err
}

func (n *Network) gradients(g *Graph, of Quantity, mix, direction *ops.Node) ([]*ops.Node, error) {
	switch {
	case slices.Contains(g.Params, nil):
		return nil, errTrainingOnly
	case of == MeanLoss:
		return ops.VJP(g.Losses, ops.Filled(g.Losses, 1/float64(g.X.Shape()[0])), g.Params...), nil
	case of == MixedOutput:
		return ops.VJP(g.Output, mix, g.Params...), nil
	case n.FirstOrderOnly:
		return nil, errFirstOrder
	}
	return ops.VJP(ops.VJP(g.Output, mix, g.X)[0], direction, g.Params...), nil
}
