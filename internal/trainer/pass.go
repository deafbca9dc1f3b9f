package trainer

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// A pass is the compiled program of a whole step, for one batch size. It gathers the batch, runs the
// network forward and backward, and updates the weights.
type pass struct {
	program     backend.Program
	finish      backend.Program // with a user's optimiser, what follows it; program then ends with the gradient
	rows        backend.Buffer[uint32]
	x           network.Binding
	losses      network.Buffer
	activations []Activation

	// These are for taking the gradient again.
	graph     *network.Graph
	inputs    []network.Binding
	gradients []*ops.Node // nil for a parameter that is not trained
	again     *extraPass  // compiled when a user's optimiser first asks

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
	g, err := t.graph(rows)
	if err != nil {
		return nil, err
	}
	p := &pass{graph: g, lossValues: make([]float32, rows)}
	if p.gradients, err = t.differentiate(g); err != nil {
		return nil, err
	}
	inputs, before, err := t.bindInputs(p, g)
	if err != nil {
		return nil, err
	}
	outputs, after, err := t.bindOutputs(p, g)
	if err != nil {
		return nil, err
	}
	p.inputs = inputs
	gradient, err := t.gradientAt(p, t.storage.Weights, t.gradients, outputs...)
	if err != nil {
		return nil, err
	}
	ascent, err := t.ascend(p)
	if err != nil {
		return nil, err
	}
	code, finish := slices.Concat(before, gradient, ascent), slices.Concat(after, t.update.clip, t.update.code, t.noise.code)
	if t.update.own == nil {
		code = append(code, finish...)
	} else if p.finish, err = t.device.Compile(finish); err != nil {
		return nil, err
	}
	p.program, err = t.device.Compile(code)
	return p, err
}

// differentiate returns the mean loss's gradient by each parameter that is being trained, and nil for the others.
// Only what these need is ever computed, so nothing is below the lowest trained layer.
func (t *Trainer) differentiate(g *network.Graph) ([]*ops.Node, error) {
	if slices.Contains(g.Params, nil) {
		return nil, errors.New("the model's parameters change with the batch size")
	}
	var trained []*ops.Node
	for i, e := range t.Network.Params {
		if t.update.partOf(e) >= 0 {
			trained = append(trained, g.Params[i])
		}
	}
	gradients := make([]*ops.Node, len(g.Params))
	return gradients, ops.Build(func() error {
		for i, gradient := range ops.VJP(g.Losses, ops.Filled(g.Losses, 1/float64(g.X.Shape()[0])), trained...) {
			gradients[slices.Index(g.Params, trained[i])] = gradient
		}
		return nil
	})
}

func (t *Trainer) draw(purpose string) backend.Draw {
	return backend.Draw{Stream: t.stream(purpose), Clock: t.deviceStep}
}

// bindOutputs gives buffers to what outlives the pass: the losses, the batch statistics and the
// activations. It returns the code that updates the running averages.
func (t *Trainer) bindOutputs(p *pass, g *network.Graph) (outputs []network.Binding, code []network.Instruction, err error) {
	keep := func(n *ops.Node) network.Binding {
		buffer, failure := t.scratch.Floats(ops.Size(n.Shape()))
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
