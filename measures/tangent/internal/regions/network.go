// Package regions finds the linear regions of a piecewise-linear network on a
// segment or a polygon of inputs, exactly and in float64.
//
// It goes layer by layer. The layers so far are affine on each piece found so far,
// so the values at a piece's corners say where the next rectifier or max-pooling
// cuts it, and give the values at the new corners by interpolation.
package regions

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/params"
	"github.com/gengap/gengap/measures"
)

// A matrix has a row for each point, and a column for each of a layer's values.
type matrix = kernel.Matrix[float64]

func rowOf(m matrix, i int) []float64 { return m.Data[i*m.RowStride:][:m.Cols] }

func reshape(m *matrix, rows, cols int) {
	*m = kernel.RowMajor(slices.Grow(m.Data[:0], rows*cols)[:rows*cols], rows, cols)
}

// A Network is a chain of layers in evaluation mode, up to the last that is not affine.
type Network struct {
	features int
	layers   []layer
}

// A layer maps points to points.
type layer struct {
	width int // of its output
	apply func(s *scratch, out, in matrix)

	rectifier bool
	windows   [][]int // of max-pooling: the inputs that compete for each output
}

func (l *layer) affine() bool { return !l.rectifier && l.windows == nil }

// Check returns an error that matches [measures.ErrNotApplicable] unless the
// layers form a chain of piecewise-linear ones.
func Check(layers []measures.Layer) error {
	for _, l := range layers {
		switch l.Kind {
		case measures.Dense, measures.Conv, measures.MaxPool, measures.AvgPool, measures.GlobalAvgPool,
			measures.ReLU, measures.LeakyReLU, measures.BatchNorm, measures.Dropout:
		default:
			return measures.NotApplicable("regions are traced through a plain chain of piecewise-linear layers, and %s rules that out", l.Name)
		}
	}
	return nil
}

// New returns the network of the layers, for inputs of a shape.
func New(input []int, layers []measures.Layer, weights, statistics []measures.Tensor) (*Network, error) {
	if err := Check(layers); err != nil {
		return nil, err
	}
	if len(input) != 1 && len(input) != 3 || slices.Min(input) < 1 {
		return nil, fault.Inputf("the shape of an input must be [features] or [channels, height, width], not %v", input)
	}
	n, b := &Network{features: ops.Size(input)}, builder{slices.Concat(weights, statistics), input}
	for _, l := range layers {
		if l.Kind == measures.Dropout {
			continue
		}
		next, err := b.build(l)
		if err != nil {
			return nil, err
		}
		next.width = ops.Size(b.shape)
		n.layers = append(n.layers, next)
	}
	for len(n.layers) > 0 && n.layers[len(n.layers)-1].affine() {
		n.layers = n.layers[:len(n.layers)-1]
	}
	return n, nil
}

// points checks rows of inputs, and widens them.
func (n *Network) points(rows ...[]float32) (matrix, error) {
	var values []float64
	for _, x := range rows {
		var finite bool
		if values, finite = params.Widen(values, x); !finite || len(x) != n.features {
			return matrix{}, fault.Inputf("a row must hold %d finite numbers", n.features)
		}
	}
	return kernel.RowMajor(values, len(rows), n.features), nil
}

// A scratch is one goroutine's working memory.
type scratch struct {
	kernel.Multiplier[float64]
	patches matrix
}

// through sets out to the layer's values at the points.
func (s *scratch) through(l *layer, out *matrix, in matrix) error {
	reshape(out, in.Rows, l.width)
	l.apply(s, *out, in)
	if l.affine() && slices.ContainsFunc(out.Data, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }) {
		return measures.Undefined("the network's values overflow")
	}
	return nil
}
