package trainer

import (
	"fmt"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
)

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
	code = t.Network.Gather(backend.GatherInputs{
		Source: t.Source, Rows: p.rows, Crop: t.Augment.Crop, Flip: t.Augment.Flip, Draw: t.draw("augment"),
	}, inputs[0].Buffer, inputs[1].Buffer)
	for i, mask := range g.Masks {
		op := backend.DropMask{P: mask.P, Draw: t.draw(fmt.Sprint("dropout/", i))}
		code = append(code, backend.Apply(op, inputs[2+i].Buffer))
	}
	return inputs, code, nil
}
