package onnx

import (
	"slices"

	"github.com/gengap/gengap/nn"
)

func gemm(n *node) *value {
	x, weight := n.row(0), n.constant(1)
	require(len(x.shape) == 2 && len(weight.shape) == 2, "it needs two matrices")
	if n.int("transA", 0) != 0 {
		require(n.rows == 1, "it works across the rows of a batch")
		x = n.transposed(x, 1, 0)
	}
	y := n.dense(x, weight, n.int("transB", 0) != 0)
	if alpha := n.float("alpha", 1); alpha != 1 {
		y = n.times(y, scalarOf(alpha))
	}
	if beta := n.float("beta", 1); n.has(2) {
		y = n.plus(y, n.times(n.constant(2), scalarOf(beta)))
	}
	return y
}

func matMul(n *node) *value {
	x, weight := n.row(0), n.constant(1)
	require(len(weight.shape) == 2 && len(x.shape) > 0, "its second input must be a matrix")
	if n.channelsLast(x) && x.size() > x.shape[3] { // the same product at each pixel
		require(x.shape[3] == weight.shape[0], "the shapes %v and %v do not fit", x.shape, weight.shape)
		filters := n.transposed(weight, 1, 0).withShape([]int{weight.shape[1], weight.shape[0], 1, 1})
		s := &step{layer: nn.Conv{Out: weight.shape[1], Size: 1}, params: map[string]*value{"weight": filters}}
		return n.transposed(whole(n.add(s, []int{weight.shape[1], x.shape[1], x.shape[2]}, x.step)), 0, 2, 3, 1)
	}
	return n.dense(x, weight, false)
}

// dense multiplies the last axis of x by a matrix, which is [in, out], or [out, in] if byRows is set. The layer reads
// its input in PyTorch's order, so the weights move to where the view's numbers lie.
func (c *converter) dense(x, weight *value, byRows bool) *value {
	require(!weight.integer, "it works on whole numbers")
	if byRows {
		return c.denseOf(x, weight, weight.shape[0], weight.shape[1], weight.shape[1], 1)
	}
	return c.denseOf(x, weight, weight.shape[1], weight.shape[0], 1, weight.shape[1])
}

func (c *converter) denseOf(x, weight *value, out, in, outStride, inStride int) *value {
	last := len(x.shape) - 1
	require(x.shape[last] == in, "the shapes %v and %v do not fit", x.shape, weight.shape)
	require(x.size() == in, "it multiplies several vectors of a row, of shape %v, as a network for sequences does", x.shape)
	moved := &value{shape: []int{out, in}, name: weight.name, data: allocate[float64](c, out*in)}
	for unit := range out {
		for i := range in {
			moved.data[unit*in+x.place(i)] = weight.data[unit*outStride+i*inStride]
		}
	}
	s := c.add(&step{layer: nn.Dense{Out: out}, params: map[string]*value{"weight": moved}}, []int{out}, x.step)
	return whole(s).withShape(append(slices.Clone(x.shape[:last]), out))
}
