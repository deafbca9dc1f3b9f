package trainer

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
)

// graph traces the network for a training step on some rows.
func (t *Trainer) graph(rows int) (*network.Graph, error) {
	if t.mixup != nil {
		return t.Network.MixupGraph(rows)
	}
	return t.Network.Graph(rows, true, tensor.Float32)
}

// bindInputs gives buffers to the batch and the dropout masks, and returns the code that fills them.
func (t *Trainer) bindInputs(p *pass, g *network.Graph) (inputs []network.Binding, code []network.Instruction, err error) {
	nodes := []*ops.Node{g.X, g.Target}
	for _, mask := range g.Masks {
		nodes = append(nodes, mask.Node)
	}
	if inputs, err = plan.Allocate(&t.scratch, nodes...); err != nil {
		return nil, nil, err
	}
	if p.rows, err = t.device.Words(len(p.lossValues)); err != nil {
		return nil, nil, err
	}
	p.x = inputs[0]
	gathered := inputs[0].Buffer
	if g.Shares != nil {
		if gathered, err = t.scratch.Floats(gathered.Len()); err != nil {
			return nil, nil, err
		}
	}
	code = t.Network.Gather(t.gatherInputs(p), gathered, inputs[1].Buffer)
	if g.Shares != nil {
		shares := t.mixup.shares.Slice(0, len(p.lossValues))
		inputs = append(inputs, network.Binding{Node: g.Shares, Buffer: shares})
		code = append(code, backend.Apply(backend.Mixup{}, inputs[0].Buffer, gathered, shares))
	}
	for i, mask := range g.Masks {
		op := backend.DropMask{P: mask.P, Draw: t.draw(fmt.Sprint("dropout/", i))}
		code = append(code, backend.Apply(op, inputs[2+i].Buffer))
	}
	return inputs, code, nil
}

// gatherInputs returns the op that reads and augments a pass's rows.
func (t *Trainer) gatherInputs(p *pass) backend.GatherInputs {
	a := t.Augment
	op := backend.GatherInputs{
		Source: t.Source, Rows: p.rows, Draw: t.draw("augment"),
		Crop: a.Crop, Reflect: a.Padding == data.ReflectPadding, Flip: a.Flip, Cutout: a.Cutout,
	}
	if a.Padding == data.BlackPadding {
		op.Fill = t.Black
	}
	if a.AlternateFlips {
		op.FlipPeriod = t.StepsPerEpoch()
	}
	return op
}
