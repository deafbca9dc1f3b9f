package trainer

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
)

// A pass is the compiled program of a whole step, for one batch size. It gathers the batch, runs the
// network forward and backward, and updates the weights.
type pass struct {
	program     backend.Program
	rows        backend.Buffer[uint32]
	x           network.Binding
	losses      network.Buffer
	activations []Activation

	index      []uint32
	lossValues []float32
}

// An Activation is the output of an activation function in the latest pass.
type Activation struct {
	Name string
	network.Binding
}

// compile traces the network for a batch size, differentiates its mean loss, and plans the pass.
func (t *Trainer) compile(rows int) (*pass, error) {
	g, err := t.Network.Graph(rows, true, tensor.Float32)
	if err != nil {
		return nil, err
	}
	var gradients []*ops.Node
	if err := ops.Build(func() error {
		if slices.Contains(g.Params, nil) {
			return errors.New("the model's parameters change with the batch size")
		}
		gradients = ops.VJP(g.Losses, ops.Filled(g.Losses, 1/float64(rows)), g.Params...)
		return nil
	}); err != nil {
		return nil, err
	}

	p := &pass{lossValues: make([]float32, rows)}
	inputs, before, err := t.bindInputs(p, g)
	if err != nil {
		return nil, err
	}
	outputs, after, err := t.bindOutputs(p, g)
	if err != nil {
		return nil, err
	}
	p.program, err = plan.Program(t.device, before,
		append(inputs, t.Network.Bind(g, t.storage)...), append(outputs, t.Network.Params.Bind(gradients, t.gradients)...),
		slices.Concat(after, t.update(), t.noise.code)...)
	return p, err
}

func (t *Trainer) draw(purpose string) backend.Draw {
	return backend.Draw{Stream: t.stream(purpose), Clock: t.deviceStep}
}

// bindInputs gives buffers to the batch and the dropout masks, and returns the code that fills them.
func (t *Trainer) bindInputs(p *pass, g *network.Graph) (inputs []network.Binding, code []network.Instruction, err error) {
	nodes := []*ops.Node{g.X, g.Target}
	for _, mask := range g.Masks {
		nodes = append(nodes, mask.Node)
	}
	if inputs, err = plan.Allocate(t.device, nodes...); err != nil {
		return nil, nil, err
	}
	if p.rows, err = t.device.Words(len(p.lossValues)); err != nil {
		return nil, nil, err
	}
	p.x = inputs[0]
	code = t.Network.Gather(backend.GatherInputs{
		Source: t.Source, Rows: p.rows, Crop: t.Augment.Crop, Flip: t.Augment.Flip, Draw: t.draw("augment"),
	}, inputs[0].Buffer, inputs[1].Buffer)
	for i, mask := range g.Masks {
		op := backend.DropMask{P: mask.P, Draw: t.draw(fmt.Sprint("dropout/", i))}
		code = append(code, backend.Apply(op, inputs[2+i].Buffer))
	}
	return inputs, code, nil
}

// bindOutputs gives buffers to what outlives the pass: the losses, the batch statistics and the
// activations. It returns the code that updates the running averages.
func (t *Trainer) bindOutputs(p *pass, g *network.Graph) (outputs []network.Binding, code []network.Instruction, err error) {
	keep := func(n *ops.Node) network.Binding {
		buffer, failure := t.device.Floats(ops.Size(n.Shape()))
		err = errors.Join(err, failure)
		outputs = append(outputs, network.Binding{Node: n, Buffer: buffer})
		return outputs[len(outputs)-1]
	}
	p.losses = keep(g.Losses).Buffer
	for _, layer := range g.Layers {
		if layer.Is().Activation != nil {
			p.activations = append(p.activations, Activation{layer.Name, keep(layer.Node)})
		}
	}
	for _, average := range g.Averages {
		running := t.Network.Statistics[average.Statistic].Within(t.storage.Statistics)
		code = append(code, backend.Apply(backend.Blend{Weight: average.Weight}, running, keep(average.Node).Buffer))
	}
	return outputs, code, err
}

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

// A Minibatch is what the latest step computed. It is valid until the next step.
type Minibatch struct {
	Rows        []uint32
	Inputs      network.Binding
	Losses      []float32
	Activations []Activation
	Gradients   network.Buffer
}

// Minibatch returns the latest pass. There must have been a Step since Load.
func (t *Trainer) Minibatch() Minibatch {
	p := t.latest
	return Minibatch{p.index, p.x, p.lossValues, p.activations, t.gradients}
}
