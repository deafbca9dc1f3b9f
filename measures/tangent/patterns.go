package tangent

import (
	"context"
	"crypto/sha256"
	"math"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// rectifiers returns those of a piecewise-linear network. As no slope is negative,
// a neuron is on just where its output is positive.
func rectifiers(setup measures.Setup) (found []measures.Layer, err error) {
	if setup.FirstOrderOnly {
		return nil, measures.NotApplicable("the network has stock gorgonia ops, which may not be piecewise linear")
	}
	if err := linear.CheckStatic(setup); err != nil {
		return nil, err
	}
	for _, l := range setup.Layers {
		if l.Kind == measures.ReLU || l.Kind == measures.LeakyReLU {
			found = append(found, l)
		} else if l.Kind.IsActivation() {
			return nil, measures.NotApplicable("linear regions need a piecewise-linear network, and %s is smooth", l.Name)
		}
	}
	if found == nil {
		return nil, measures.NotApplicable("the network has no rectifier")
	}
	return found, nil
}

// patterns sums up which neurons are on for which rows.
type patterns struct {
	distinct map[[sha256.Size]byte]bool
	everOn   []bool    // for each neuron
	active   []float64 // for each row, the share of neurons that are on
}

// heldActivations is about the most numbers that are asked of a view at once.
const heldActivations = 1 << 23

func patternsOf(ctx context.Context, v measures.View, rows measures.Rows) (*patterns, error) {
	layers, err := rectifiers(v.Setup())
	if err != nil {
		return nil, err
	}
	names, neurons := make([]string, len(layers)), 0
	for i, l := range layers {
		names[i], neurons = l.Name, neurons+ops.Size(l.Shape)
	}
	p := &patterns{distinct: map[[sha256.Size]byte]bool{}, everOn: make([]bool, neurons)}
	for len(p.active) < rows.Len() {
		batch := measures.Rows{From: rows.From, Index: make([]int, min(1+heldActivations/neurons, rows.Len()-len(p.active)))}
		for i := range batch.Index {
			batch.Index[i] = rows.At(len(p.active) + i)
		}
		outputs, err := v.Activations(ctx, batch, names...)
		for i := 0; err == nil && i < batch.Len(); i++ {
			err = p.add(outputs, i)
		}
		if err != nil {
			return nil, err
		}
		measures.ReportProgress(ctx, len(p.active), rows.Len())
	}
	return p, nil
}

// add counts one row of the layers' outputs.
func (p *patterns) add(outputs []measures.Tensor, row int) error {
	bits, neuron, on := make([]byte, (len(p.everOn)+7)/8), 0, 0
	for _, t := range outputs {
		width := ops.Size(t.Value.Shape()[1:])
		for _, a := range t.Floats()[row*width:][:width] {
			if !(math.Abs(float64(a)) <= math.MaxFloat32) {
				return measures.Undefined("%s puts out a number that is not finite", t.Name)
			}
			if a > 0 {
				bits[neuron/8] |= 1 << (neuron % 8)
				p.everOn[neuron] = true
				on++
			}
			neuron++
		}
	}
	p.distinct[sha256.Sum256(bits)] = true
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
