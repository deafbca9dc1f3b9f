// Package regions finds the linear regions of a piecewise-linear network on a
// segment or a polygon of inputs, exactly and in float64.
//
// It goes layer by layer. The layers so far are affine on each piece found so far,
// so the values at a piece's corners say where the next activation or max-pooling
// cuts it, and give the values at the new corners by interpolation. What a later layer
// will read, as over a skip connection, is affine on the piece too, and is carried along.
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

// A Network is a graph of layers in evaluation mode, up to the last that is not affine.
type Network struct {
	features int
	layers   []layer
}

// A layer is one of the graph, with the places at which it switches from one affine map to another.
//
// The row that it gets for a point has its inputs end to end, and then all that later layers will read.
type layer struct {
	layers.Layer
	reads   int       // how many of the row's values are its inputs
	next    []span    // the parts of the next layer's row; nil if that is just this layer's output
	kinks   []float64 // of an activation
	windows [][]int   // of a max-pooling: the inputs that compete for each output
}

// A span is a stretch of a layer's row, or else its output.
type span struct {
	output     bool
	start, end int
}

// affine reports whether the layer never switches.
func (l *layer) affine() bool { return l.kinks == nil && l.windows == nil }

// Check returns an error that matches [measures.ErrNotApplicable] unless the
// layers are piecewise linear.
func Check(g layers.Graph) error {
	return g.Require(layers.Layer.PiecewiseLinear, "regions are traced through piecewise-linear layers, and %s rules that out")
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
	n.route()
	return n, nil
}

// route lays out each layer's row.
func (n *Network) route() {
	size := map[int]int{layers.Input: n.features}
	lastReader := map[int]int{}
	for i, l := range n.layers {
		size[i] = l.Units()
		for _, from := range l.From {
			lastReader[from] = i
		}
	}
	row := []int{layers.Input} // the layers whose outputs it holds
	for i := range n.layers {
		l := &n.layers[i]
		spans, end := map[int]span{i: {output: true}}, 0
		for k, from := range row {
			spans[from] = span{start: end, end: end + size[from]}
			if end += size[from]; k < len(l.From) {
				l.reads = end
			}
		}
		if i == len(n.layers)-1 {
			return
		}
		next := slices.Clone(n.layers[i+1].From)
		for _, from := range append(row, i) {
			if lastReader[from] > i+1 && !slices.Contains(next, from) {
				next = append(next, from)
			}
		}
		if row = next; !slices.Equal(row, []int{i}) {
			for _, from := range row {
				l.next = append(l.next, spans[from])
			}
		}
	}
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
	scratch *[2]matrix // a layer's inputs and outputs, apart from what is carried past it
}

func (n *Network) evaluator() evaluator {
	e, multiplier := evaluator{Network: n, scratch: new([2]matrix)}, new(kernel.Multiplier[float64])
	for _, l := range n.layers {
		e.forward = append(e.forward, l.Forward(multiplier))
	}
	return e
}

// through takes the rows of layer l, and sets out to those of the next, reusing its memory.
func (e evaluator) through(l int, out *matrix, in matrix) error {
	current, inputs, outputs := &e.layers[l], in, out
	if l == 0 && current.Join() { // it reads the input several times, and the row has that once
		gather(&e.scratch[0], slices.Repeat([]span{{end: e.features}}, len(current.From)), in, matrix{})
		inputs = e.scratch[0]
	} else if current.reads < in.Cols {
		gather(&e.scratch[0], []span{{end: current.reads}}, in, matrix{})
		inputs = e.scratch[0]
	}
	if current.next != nil {
		outputs = &e.scratch[1]
	}
	width := current.Units()
	*outputs = kernel.RowMajor(slices.Grow(outputs.Data[:0], in.Rows*width)[:in.Rows*width], in.Rows, width)
	e.forward[l](*outputs, inputs)
	if current.affine() && slices.ContainsFunc(outputs.Data, func(v float64) bool { return !kernel.Finite(v) }) {
		return measures.Undefined("the network's values overflow")
	}
	if current.next != nil {
		gather(out, current.next, in, *outputs)
	}
	return nil
}

// gather sets each row of dst to some spans of a layer's row and of its outputs, reusing its memory.
func gather(dst *matrix, spans []span, rows, outputs matrix) {
	values := dst.Data[:0]
	for i := range rows.Rows {
		for _, s := range spans {
			if s.output {
				values = append(values, rowOf(outputs, i)...)
			} else {
				values = append(values, rowOf(rows, i)[s.start:s.end]...)
			}
		}
	}
	*dst = kernel.RowMajor(values, rows.Rows, len(values)/rows.Rows)
}
