package network

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/ops"
)

// Arithmetic is counted in floating-point operations for one row, as torch.utils.flop_counter does: two for
// each term of a matrix product or a convolution, and none for anything else. It is the dense count,
// whatever a kernel spares.
type Arithmetic struct {
	Layers []LayerArithmetic
	// Forward is that of a forward pass, and Backward that of the gradients which training needs.
	Forward, Backward float64
}

// A LayerArithmetic is one layer's part in a forward pass, with the parameters that it is the first to use.
type LayerArithmetic struct {
	Layer
	Params  Layout
	Forward float64
}

// Arithmetic counts that of a training step in which only some parameters need gradients.
func (n *Network) Arithmetic(trained func(Entry) bool) (a Arithmetic, err error) {
	const rows = 2 // a lone row cannot be normalised
	g, err := n.Graph(rows, true, tensor.Float32)
	if err != nil {
		return a, err
	}
	type dependence struct{ onInput, onTrained bool }
	depends := map[*ops.Node]dependence{g.X: {onInput: true}}
	var visit func(node *ops.Node, l *LayerArithmetic) dependence
	visit = func(node *ops.Node, l *LayerArithmetic) dependence {
		d, seen := depends[node]
		if seen {
			return d
		}
		if i := slices.Index(g.Params, node); i >= 0 {
			l.Params = append(l.Params, n.Params[i])
			d.onTrained = trained(n.Params[i])
		}
		gradients := 0.0 // each factor's costs as much as the product
		for i, child := range ops.Children(node) {
			of := visit(child, l)
			d = dependence{d.onInput || of.onInput, d.onTrained || of.onTrained}
			if of.onTrained && i < 2 { // a third input is a bias
				gradients++
			}
		}
		switch ops.Of(node).(type) {
		case ops.MatMulOp, ops.BatchMatMulOp, ops.Conv:
			if d.onInput {
				flop := 2 * float64(ops.Size(node.Shape())) * float64(terms(node)) / rows
				l.Forward += flop
				a.Backward += gradients * flop
			}
		}
		depends[node] = d
		return d
	}
	for _, layer := range g.Layers {
		l := LayerArithmetic{Layer: layer}
		visit(layer.Node, &l)
		l.Node = nil
		a.Layers = append(a.Layers, l)
		a.Forward += l.Forward
	}
	return a, nil
}
