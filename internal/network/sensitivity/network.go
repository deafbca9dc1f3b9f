// Package sensitivity gives the tangent sensitivity S(x) = ∂²f/∂θ∂x of a
// piecewise-linear MLP in closed form, in float64, and that of any other network
// from its products with directions.
//
// With δ = ∂f/∂(a dense layer's output) and J = ∂(its input)/∂x, the layer's
// part of S is δ[o]·J[i,j], of squared norm ‖δ‖²‖J‖². Biases contribute nothing. At a
// kink the derivative is the one from below, as in PyTorch.
package sensitivity

import (
	"cmp"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

type matrix = kernel.Matrix[float64]

// A network is a chain of layers in evaluation mode, grouped into blocks.
type network []block

// A block is a dense layer, with the activations and normalisations that follow it.
type block struct {
	name   string
	weight matrix    // [out, in]
	bias   []float64 // nil if there is none
	after  []layers.Layer
}

// Check returns an error that matches [measures.ErrNotApplicable] unless the closed form
// holds: the layers are dense ones, each followed by any piecewise-linear activations and
// batch normalisations, with dropout anywhere.
func Check(g layers.Graph) error {
	g = g.Without(layers.Layer.IsIdentity)
	if err := g.Require(func(l layers.Layer) bool {
		return l.Chained() && (l.Dense() || l.IsNormalisation() || l.Function.Pieces != nil)
	}, "the closed form is for piecewise-linear MLPs, and %s rules it out"); err != nil {
		return err
	}
	if len(g) == 0 {
		return measures.NotApplicable("the network has no dense layer")
	}
	if !g[0].Dense() {
		return measures.NotApplicable("the closed form needs a dense layer first, not %s", g[0].Name)
	}
	return nil
}

func newNetwork(g layers.Graph, weights, statistics []measures.Tensor) (network, error) {
	if err := cmp.Or(Check(g), checkOwners(g, weights)); err != nil {
		return nil, err
	}
	g, err := g.Load(weights, statistics)
	if err != nil {
		return nil, err
	}
	var n network
	for _, l := range g.Without(layers.Layer.IsIdentity) {
		if o := l.Operator; l.Dense() {
			n = append(n, block{name: l.Name, weight: kernel.RowMajor(o.Weight, o.Out.Len(), o.In.Len()), bias: o.Bias})
		} else {
			n[len(n)-1].after = append(n[len(n)-1].after, l)
		}
	}
	return n, nil
}

// checkOwners refuses a parameter that no layer accounts for, as its contribution would be missed.
func checkOwners(g layers.Graph, weights []measures.Tensor) error {
	for _, t := range weights {
		owns := func(l layers.Layer) bool {
			return (l.Dense() || l.IsNormalisation()) && (t.Name == l.Name+".weight" || t.Name == l.Name+".bias")
		}
		if !g.Any(owns) {
			return measures.NotApplicable("the closed form does not cover the parameter %s", t.Name)
		}
	}
	return nil
}

func (n network) features() int { return n[0].weight.Cols }
func (n network) outputs() int  { return n[len(n)-1].weight.Rows }

// appendInput checks a row, and appends it to dst.
func (n network) appendInput(dst []float64, x []float32) ([]float64, error) {
	if len(x) != n.features() {
		return nil, fault.Inputf("a row of %d numbers does not fit %s, which takes %d", len(x), n[0].name, n.features())
	}
	dst, finite := kernel.Widen(dst, x)
	if !finite {
		return nil, fault.Inputf("a row holds a number that is not finite")
	}
	return dst, nil
}
