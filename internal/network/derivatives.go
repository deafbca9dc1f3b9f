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

// A Question asks for one gradient.
type Question struct {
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

// A derivative answers the questions of one key.
type derivative struct {
	program        backend.Program
	rows           backend.Buffer[uint32]
	mix, direction Buffer
}

// differentiator is the part of an Evaluator that takes gradients.
type differentiator struct {
	derivatives map[derivativeKey]*derivative
	gradient    Buffer
	scratch     []float32
	probers     map[string]*prober
	batchPasses map[derivativeKey]*batchPass
}

var (
	errTrainingOnly = errors.New("the model has parameters that it uses only in training")
	errFirstOrder   = errors.New("the model has stock gorgonia ops, which give first derivatives only")
)

// mostDerivatives bounds the memory of compiled questions.
const mostDerivatives = 8

// Gradient writes the answer to dst, in PyTorch's order.
func (e *Evaluator) Gradient(q Question, dst []float32) error {
	key := derivativeKey{q.Quantity, q.Source, len(q.Rows), q.Batched}
	d := e.derivatives[key]
	if d == nil {
		var err error
		if d, err = e.differentiate(key); err != nil {
			return err
		}
		if len(e.derivatives) == mostDerivatives {
			clear(e.derivatives)
		}
		e.derivatives[key] = d
	}
	d.rows.Write(words(q.Rows))
	d.mix.Write(q.Mix)
	d.direction.Write(rowsFromTorch(q.Direction, e.network.Input))
	if err := d.program.Run(); err != nil {
		return err
	}
	e.gradient.Read(e.scratch)
	e.network.Params.toTorch(dst, e.scratch)
	return e.device.Err()
}

func (e *Evaluator) differentiate(key derivativeKey) (*derivative, error) {
	n := e.network
	g, err := n.evaluationGraph(key.rows, key.batched)
	if err == nil && e.gradient == nil {
		e.derivatives, e.scratch = map[derivativeKey]*derivative{}, make([]float32, n.Params.Size())
		e.gradient, err = e.device.Floats(n.Params.Size())
	}
	if err != nil {
		return nil, err
	}
	var mix, direction *ops.Node
	var gradients []*ops.Node
	if err := ops.Build(func() error {
		mix, direction = ops.InputLike(g.Output, "mix"), ops.InputLike(g.X, "direction")
		gradients, err = n.gradients(g, key.Quantity, mix, direction)
		return err
	}); err != nil {
		return nil, err
	}

	inputs, err := plan.Allocate(e.device, g.X, g.Target, mix, direction)
	rows, err2 := e.device.Words(key.rows)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	gather := n.Gather(backend.GatherInputs{Source: key.source, Rows: rows}, inputs[0].Buffer, inputs[1].Buffer)
	program, err := plan.Program(e.device, gather, append(n.Bind(g, e.Storage), inputs...), n.Params.Bind(gradients, e.gradient))
	return &derivative{program, rows, inputs[2].Buffer, inputs[3].Buffer}, err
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
