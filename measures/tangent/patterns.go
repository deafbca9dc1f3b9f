package tangent

import (
	"cmp"
	"context"
	"crypto/sha256"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// activations returns those of a piecewise-linear network.
func activations(setup measures.Setup) (found []layers.Layer, err error) {
	if setup.FirstOrderOnly {
		return nil, measures.NotApplicable("the network has stock gorgonia ops, which may not be piecewise linear")
	}
	g := layers.Of(setup)
	if err := cmp.Or(g.CheckDescribed(), g.Require(layers.Layer.PiecewiseLinear,
		"linear regions need a piecewise-linear network, and %s rules that out")); err != nil {
		return nil, err
	}
	for _, l := range g {
		if l.IsActivation() {
			found = append(found, l)
		}
	}
	if found == nil {
		return nil, measures.NotApplicable("the network has no rectifier")
	}
	return found, nil
}

// patterns sums up on which linear piece each neuron is, row by row.
type patterns struct {
	distinct map[[sha256.Size]byte]bool
	everOn   []bool    // for each neuron
	active   []float64 // for each row, the share of neurons that are on
}

// heldActivations is about the most numbers that are asked of a view at once.
const heldActivations = 1 << 23

func patternsOf(ctx context.Context, v measures.View, rows measures.Rows) (*patterns, error) {
	found, err := activations(v.Setup())
	if err != nil {
		return nil, err
	}
	g := layers.Of(v.Setup())
	names, neurons := make([]string, len(found)), 0
	for i, l := range found {
		names[i] = g.InputName(l)
		neurons += l.Units()
	}
	p := &patterns{distinct: map[[sha256.Size]byte]bool{}, everOn: make([]bool, neurons)}
	for len(p.active) < rows.Len() {
		batch := measures.Rows{From: rows.From, Index: make([]int, min(1+heldActivations/neurons, rows.Len()-len(p.active)))}
		for i := range batch.Index {
			batch.Index[i] = rows.At(len(p.active) + i)
		}
		inputs, err := v.Activations(ctx, batch, names...)
		for i := 0; err == nil && i < batch.Len(); i++ {
			err = p.add(found, inputs, i)
		}
		if err != nil {
			return nil, err
		}
		measures.ReportProgress(ctx, len(p.active), rows.Len())
	}
	return p, nil
}

// add counts one row of the activations' inputs.
func (p *patterns) add(activations []layers.Layer, inputs []measures.Tensor, row int) error {
	pieces, neuron, on := make([]byte, len(p.everOn)), 0, 0
	for k, l := range activations {
		firstOn := min(1, len(l.Function.Pieces)-1) // a neuron is on above its lowest kink, or always if it has none
		for _, x := range inputs[k].Floats()[row*l.Units():][:l.Units()] {
			if !kernel.Finite(float64(x)) {
				return measures.Undefined("%s puts out a number that is not finite", l.Name)
			}
			piece := l.Function.PieceOf(float64(x))
			pieces[neuron] = byte(piece)
			if piece >= firstOn {
				p.everOn[neuron] = true
				on++
			}
			neuron++
		}
	}
	p.distinct[sha256.Sum256(pieces)] = true
	p.active = append(p.active, float64(on)/float64(neuron))
	return nil
}

func (p *patterns) deadShare() float64 {
	dead := 0
	for _, on := range p.everOn {
		if !on {
			dead++
		}
	}
	return float64(dead) / float64(len(p.everOn))
}
