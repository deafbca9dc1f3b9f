// Package regions finds the linear regions of a piecewise-linear network on a
// segment or a polygon of inputs, exactly and in float64.
//
// It goes layer by layer. The layers so far are affine on each piece found so far,
// so the values at a piece's corners say where the next activation or max-pooling
// cuts it, and give the values at the new corners by interpolation.
package regions

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// A matrix has a row for each point, and a column for each of a layer's values.
type matrix = kernel.Matrix[float64]

func rowOf(m matrix, i int) []float64 { return m.Data[i*m.RowStride:][:m.Cols] }

// A Network is a chain of layers in evaluation mode, up to the last that is not affine.
type Network struct {
	features int
	layers   []layer
}

// A layer is one of the chain, with the places at which it switches from one affine map to another.
type layer struct {
	layers.Layer
	kinks   []float64 // of an activation
	windows [][]int   // of a max-pooling: the inputs that compete for each output
}

// affine reports whether the layer never switches.
func (l *layer) affine() bool { return l.kinks == nil && l.windows == nil }

// Check returns an error that matches [measures.ErrNotApplicable] unless the
// layers form a chain of piecewise-linear ones.
func Check(g layers.Graph) error {
	return g.Require(func(l layers.Layer) bool { return l.Chained() && l.PiecewiseLinear() },
		"regions are traced through a plain chain of piecewise-linear layers, and %s rules that out")
}

// New returns the network of the layers, for inputs of a shape.
func New(input []int, described []measures.Layer, weights, statistics []measures.Tensor) (*Network, error) {
	g := layers.New(input, described)
	if err := Check(g); err != nil {
		return nil, err
	}
	if len(input) != 1 && len(input) != 3 || slices.Min(input) < 1 {
		return nil, fault.Inputf("the shape of an input must be [features] or [channels, height, width], not %v", input)
	}
	g, err := g.Load(weights, statistics)
	if err != nil {
		return nil, err
	}
	n := &Network{features: ops.Size(input)}
	for _, l := range g.Without(layers.Layer.IsIdentity) {
		next := layer{Layer: l, kinks: l.Function.Kinks()}
		if l.IsMaxPool() {
			next.windows = l.Pooled()
		}
		n.layers = append(n.layers, next)
	}
	for len(n.layers) > 0 && n.layers[len(n.layers)-1].affine() {
		n.layers = n.layers[:len(n.layers)-1]
	}
	return n, nil
}

// points checks rows of inputs, and converts them to float64.
func (n *Network) points(rows ...[]float32) (matrix, error) {
	var values []float64
	for _, x := range rows {
		var finite bool
		if values, finite = kernel.Widen(values, x); !finite || len(x) != n.features {
			return matrix{}, fault.Inputf("a row must hold %d finite numbers", n.features)
		}
	}
	return kernel.RowMajor(values, len(rows), n.features), nil
}

// An evaluator runs a network's layers on one goroutine.
type evaluator struct {
	*Network
	forward []layers.Forward
}

func (n *Network) evaluator() evaluator {
	e, multiplier := evaluator{Network: n}, new(kernel.Multiplier[float64])
	for _, l := range n.layers {
		e.forward = append(e.forward, l.Forward(multiplier))
	}
	return e
}

// through sets out to the values of layer l at the points, reusing its memory.
func (e evaluator) through(l int, out *matrix, in matrix) error {
	width := ops.Size(e.layers[l].Shape)
	*out = kernel.RowMajor(slices.Grow(out.Data[:0], in.Rows*width)[:in.Rows*width], in.Rows, width)
	e.forward[l](*out, in)
	if e.layers[l].affine() && slices.ContainsFunc(out.Data, func(v float64) bool { return !kernel.Finite(v) }) {
		return measures.Undefined("the network's values overflow")
	}
	return nil
}
