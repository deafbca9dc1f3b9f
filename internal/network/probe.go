package network

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
)

// A Site is where a shift is added: to the output of a layer, times the norm of
// that of RelativeTo, if it is set.
type Site struct{ Layer, RelativeTo string }

// A Probe is a pass over rows that are read on the host. Its arrays have a row for
// each, in PyTorch's order.
type Probe struct {
	Source backend.Source
	Sites  []Site
	Shifts [][]float32 // one for each site; nil means zeros
	Layers []string    // whose outputs are wanted
	Mix    []float32   // if set, the gradients of ⟨Mix, outputs⟩ by the shifts are wanted
}

// A prober runs the probes of one form on batches of one size.
type prober struct {
	program backend.Program
	inputs  []Binding // the rows, their targets, the mix and the shifts
	outputs []Binding
}

// Probe returns the outputs, the losses, the layers and the gradients, with the
// shape of one row of each.
func (e *Evaluator) Probe(ctx context.Context, p Probe) (values [][]float32, shapes [][]int, err error) {
	total := p.Source.Len()
	batch := min(e.rows.Len(), 1<<bits.Len(uint(total-1))) // few sizes serve all counts
	key := fmt.Sprintf("%d %q %q %t", batch, p.Sites, p.Layers, p.Mix != nil)
	pr, err := e.probers.get(key, func() (*prober, error) { return e.newProber(p, batch) })
	if err != nil {
		return nil, nil, err
	}
	given := append([][]float32{p.Mix}, p.Shifts...)
	largest := 0
	for i, in := range pr.inputs[2:] {
		if want := total * in.Buffer.Len() / batch; given[i] != nil && len(given[i]) != want {
			return nil, nil, fmt.Errorf("the %s has %d numbers, and should have %d", in.Node.Name(), len(given[i]), want)
		}
	}
	for _, out := range pr.outputs {
		values = append(values, make([]float32, total*out.Buffer.Len()/batch))
		shapes = append(shapes, RowShape(out.Node))
		largest = max(largest, out.Buffer.Len())
	}
	scratch := make([]float32, largest)
	for first := 0; first < total; first += batch {
		count := min(batch, total-first)
		e.network.feed(pr.inputs[0].Buffer, pr.inputs[1].Buffer, p.Source, first, count)
		for i, in := range pr.inputs[2:] {
			if width := in.Buffer.Len() / batch; given[i] == nil {
				in.Buffer.Write(make([]float32, count*width))
			} else {
				in.Buffer.Write(rowsFromTorch(given[i][first*width:][:count*width], RowShape(in.Node)))
			}
		}
		if err := errors.Join(ctx.Err(), pr.program.Run()); err != nil {
			return nil, nil, err
		}
		for i, out := range pr.outputs {
			width := out.Buffer.Len() / batch
			out.Buffer.Read(scratch[:count*width])
			RowsToTorch(values[i][first*width:], scratch[:count*width], shapes[i])
		}
	}
	return values, shapes, e.device.Err()
}

// feed writes rows from the host, so that a device need not hold a source that is read once.
func (n *Network) feed(x, target Buffer, source backend.Source, first, count int) {
	width := ops.Size(n.Input)
	inputs := make([]float32, count*width)
	targets := make([]float32, count*n.Outputs)
	for i := range count {
		y := targets[i*n.Outputs:][:n.Outputs]
		source.Input(first+i, inputs[i*width:][:width])
		if source.Target(first+i, y); n.Classify {
			class := int(y[0])
			y[0] = 0
			y[class] = 1
		}
	}
	x.Write(rowsFromTorch(inputs, n.Input))
	target.Write(targets)
}

func (e *Evaluator) newProber(p Probe, batch int) (*prober, error) {
	g, inputs, outputs, err := e.network.probeGraph(p, batch)
	if err != nil {
		return nil, err
	}
	pr := new(prober)
	var err2 error
	pr.inputs, err = plan.Allocate(e.device, inputs...)
	pr.outputs, err2 = plan.Allocate(e.device, outputs...)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	pr.program, err = plan.Program(e.device, nil, append(e.network.Bind(g, e.Storage), pr.inputs...), pr.outputs)
	return pr, err
}

// probeGraph traces the network with an input added at each site. Its inputs and outputs are
// in the order of a prober's.
func (n *Network) probeGraph(p Probe, batch int) (g *Graph, inputs, outputs []*ops.Node, err error) {
	shifts, made := make([]*ops.Node, len(p.Sites)), map[string]*ops.Node{}
	var misplaced error
	g, err = n.trace(batch, &Trace{dtype: tensor.Float32, alter: func(name string, y *ops.Node) *ops.Node {
		made[name] = y
		i := slices.IndexFunc(p.Sites, func(s Site) bool { return s.Layer == name })
		if i < 0 {
			return y
		}
		shifts[i] = ops.InputLike(y, "shift at "+name)
		shift := shifts[i]
		if to := p.Sites[i].RelativeTo; made[to] != nil {
			shift = ops.Mul(shift, ops.Reshape(ops.Broadcast(rowNorms(made[to]), 1, ops.Size(RowShape(y))), y.Shape()...))
		} else if to != "" {
			misplaced = fmt.Errorf("the shift at %s is relative to %q, which is no layer before it", name, to)
		}
		made[name] = ops.Add(y, shift)
		return made[name]
	}})
	if err = errors.Join(err, misplaced); err != nil {
		return nil, nil, nil, err
	}
	if i := slices.Index(shifts, nil); i >= 0 {
		return nil, nil, nil, fmt.Errorf("the network has no layer %q to shift, or it is shifted twice", p.Sites[i].Layer)
	}
	for _, s := range g.Layers {
		made[s.Name] = s.Node
	}
	outputs = []*ops.Node{g.Output, g.Losses}
	for _, name := range p.Layers {
		outputs = append(outputs, made[name])
		if made[name] == nil {
			return nil, nil, nil, fmt.Errorf("the network has no layer %q", name)
		}
	}
	err = ops.Build(func() error {
		mix := ops.InputLike(g.Output, "mix")
		inputs = append([]*ops.Node{g.X, g.Target, mix}, shifts...)
		if p.Mix != nil {
			outputs = append(outputs, ops.VJP(g.Output, mix, shifts...)...)
		}
		return nil
	})
	return g, inputs, outputs, err
}

// rowNorms returns the norm of each row. At 0 it is 0, and so is its gradient.
func rowNorms(y *ops.Node) *ops.Node {
	squares := ops.SumAxes(ops.Mul(y, y), 1, y.Dims())
	return ops.Mul(squares, ops.Rsqrt(ops.Affine(squares, 1, 1e-30)))
}
