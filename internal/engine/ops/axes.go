package ops

import (
	"math"
	"slices"
)

// A Span views a tensor as [Outer, N, Inner]. N is the size of the axes that an op acts on, and Outer
// and Inner are the sizes of those before and after them.
type Span struct{ Outer, N, Inner int }

func span(shape []int, from, to int) Span {
	if from < 0 || to < from || to > len(shape) {
		fail("shape %v has no axes %d to %d", shape, from, to-1)
	}
	return Span{Size(shape[:from]), Size(shape[from:to]), Size(shape[to:])}
}

// reduced maps an index into [Outer, N, Inner] to the index into [Outer, Inner].
func (s Span) reduced(i int) int { return i/(s.N*s.Inner)*s.Inner + i%s.Inner }

// ReshapeOp gives its input's elements another shape. A plan runs nothing for it.
type ReshapeOp struct{}

// Reshape returns x in another shape.
func Reshape(x *Node, shape ...int) *Node {
	if Size(shape) != Size(x.Shape()) || slices.ContainsFunc(shape, func(n int) bool { return n < 1 }) {
		fail("shape %v cannot become %v", x.Shape(), shape)
	}
	if slices.Equal(x.Shape(), shape) {
		return x
	}
	return apply(ReshapeOp{}, shape, x)
}

func (ReshapeOp) eval(out []float64, in [][]float64)         { copy(out, in[0]) }
func (ReshapeOp) derive(_ int, in []*Node, _, g *Node) *Node { return Reshape(g, in[0].Shape()...) }

// Sum reduces [Outer, N, Inner] to [Outer, Inner] by summing. It is the transpose of Repeat.
type Sum struct{ Span }

// SumAxes sums over axes from … to−1, which are dropped.
func SumAxes(x *Node, from, to int) *Node {
	if from == to {
		return x
	}
	s := span(x.Shape(), from, to)
	return apply(Sum{s}, slices.Delete(x.Shape(), from, to), x)
}

// MeanAxes averages over axes from … to−1, which are dropped.
func MeanAxes(x *Node, from, to int) *Node {
	return Scale(SumAxes(x, from, to), 1/float64(span(x.Shape(), from, to).N))
}

func (s Sum) eval(out []float64, in [][]float64) {
	for i, x := range in[0] {
		out[s.reduced(i)] += x
	}
}

func (s Sum) derive(_ int, in []*Node, _, g *Node) *Node { return apply(Repeat(s), in[0].Shape(), g) }

// Repeat expands [Outer, Inner] to [Outer, N, Inner] by copying.
type Repeat struct{ Span }

// Broadcast inserts an axis of n copies.
func Broadcast(x *Node, axis, n int) *Node {
	s := span(x.Shape(), axis, axis)
	if s.N = n; n < 1 {
		fail("an axis cannot have %d copies", n)
	}
	return apply(Repeat{s}, slices.Insert(x.Shape(), axis, n), x)
}

func (r Repeat) eval(out []float64, in [][]float64) {
	for i := range out {
		out[i] = in[0][r.reduced(i)]
	}
}

func (r Repeat) derive(_ int, in []*Node, _, g *Node) *Node { return apply(Sum(r), in[0].Shape(), g) }

// SliceOp takes indices From … From+Len−1 of the middle axis of its span.
type SliceOp struct {
	Span
	From, Len int
}

// Slice returns indices from … to−1 of an axis.
func Slice(x *Node, axis, from, to int) *Node {
	s, shape := span(x.Shape(), axis, axis+1), x.Shape()
	if from < 0 || to <= from || to > s.N {
		fail("axis %d of shape %v has no indices %d to %d", axis, shape, from, to-1)
	}
	shape[axis] = to - from
	return apply(SliceOp{s, from, to - from}, shape, x)
}

// inWhole maps an index into the slice to the index into the whole tensor.
func (c SliceOp) inWhole(i int) int {
	run := c.Len * c.Inner
	return (i/run*c.N+c.From)*c.Inner + i%run
}

func (c SliceOp) eval(out []float64, in [][]float64) {
	for i := range out {
		out[i] = in[0][c.inWhole(i)]
	}
}

func (c SliceOp) derive(_ int, in []*Node, _, g *Node) *Node { return apply(Pad(c), in[0].Shape(), g) }

// Pad is the transpose of SliceOp. It puts its input where the slice lies in a tensor of zeros.
type Pad SliceOp

// ZeroPad lengthens an axis to size with zeros, of which some come before x.
func ZeroPad(x *Node, axis, before, size int) *Node {
	s, shape := span(x.Shape(), axis, axis+1), x.Shape()
	if before < 0 || before+s.N > size {
		fail("axis %d of shape %v does not fit in %d places after %d zeros", axis, shape, size, before)
	}
	shape[axis] = size
	return apply(Pad{Span{s.Outer, size, s.Inner}, before, s.N}, shape, x)
}

// Concat joins two tensors along an axis.
func Concat(axis int, a, b *Node) *Node {
	first, second := span(a.Shape(), axis, axis+1), span(b.Shape(), axis, axis+1)
	if first.Outer != second.Outer || first.Inner != second.Inner {
		fail("shapes %v and %v cannot be joined along axis %d", a.Shape(), b.Shape(), axis)
	}
	whole, shape := Span{first.Outer, first.N + second.N, first.Inner}, a.Shape()
	shape[axis] = whole.N
	return Add(apply(Pad{whole, 0, first.N}, shape, a), apply(Pad{whole, first.N, second.N}, shape, b))
}

func (p Pad) eval(out []float64, in [][]float64) {
	for i, x := range in[0] {
		out[SliceOp(p).inWhole(i)] = x
	}
}

func (p Pad) derive(_ int, in []*Node, _, g *Node) *Node { return apply(SliceOp(p), in[0].Shape(), g) }

// LogSoftmaxOp subtracts ln Σ exp from each row of Cols elements.
type LogSoftmaxOp struct{ Cols int }

// LogSoftmax returns the logarithm of the softmax over the last axis.
func LogSoftmax(x *Node) *Node { return apply(LogSoftmaxOp{x.Shape()[x.Dims()-1]}, x.Shape(), x) }

func (l LogSoftmaxOp) eval(out []float64, in [][]float64) {
	for start := 0; start < len(out); start += l.Cols {
		row := in[0][start : start+l.Cols]
		top, sum := slices.Max(row), 0.0
		for _, x := range row {
			sum += math.Exp(x - top)
		}
		for j, x := range row {
			out[start+j] = x - top - math.Log(sum)
		}
	}
}

func (l LogSoftmaxOp) derive(_ int, _ []*Node, y, g *Node) *Node {
	last := y.Dims() - 1
	return Sub(g, Mul(Exp(y), Broadcast(SumAxes(g, last, last+1), last, l.Cols)))
}
