package backend

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// This file has the ops that package plan's fusion pass puts in place of a graph's own.
// They have no derivatives, as fusion comes after differentiation.

// FusedMatMul is a matrix product with more known about it.
type FusedMatMul struct {
	ops.MatMulOp
	// ReLU applies max(x, 0) to the result, after the bias.
	ReLU bool
	// Version, unless it is nil, changes whenever the left factor's values do. Until then,
	// a back end may reuse work that it has done on that factor.
	Version *int
}

// ConvReLU is a convolution, with any bias, followed by max(x, 0).
type ConvReLU struct{ ops.Filters }

// SparseConvGradInput and SparseConvGradWeight are the two derivatives of a convolution, for an
// input that is expected to be mostly zeros. They are right for any input.
type (
	SparseConvGradInput  struct{ ops.Filters }
	SparseConvGradWeight struct{ ops.Filters }
)

// FusedNormalise is an ops.NormaliseOp with what follows it, f((x − centre)·gain + shift + addend·addendGain).
// The inputs are in that order, and the last one or two may be absent.
type FusedNormalise struct {
	Activation kernel.Activation // f, which is not ReLUByOutput
	Slope      float64           // of a leaky ReLU
}

// FusedCentredSums takes a gradient back through the activation f that follows a normalisation,
//
//	h = (g + addend)·f′((x − centre)·gain + shift),
//
// and gives ops.CentredSums of h, and then h. The inputs are g, x, centre, gain, shift and, if there is one,
// the addend. For kernel.ReLUByOutput, the activation's output takes the place of gain and shift.
// h may be written over an input.
type FusedCentredSums struct {
	Activation kernel.Activation
	Slope      float64
}

// A Chain is a sequence of ops that each treat the rows of large tensors independently.
// Running its links one after another is right. So is running all of them on one slab
// of rows, and then all on the next, which keeps each slab in the cache.
//
// A link is an elementwise op, a normalisation, a Repeat, a slice, a pooling or the gradient of either,
// an op of attention, or a Sum over rows. No link reads a Sum's result, which is complete only when the chain ends.
//
// The instruction's In holds the inputs of each link in turn, and Out[i] is the output of link i.
type Chain struct{ Links []Link }

// A Link is one op of a Chain.
type Link struct {
	Op     any
	Inputs int // how many it has
	// Lasts, unless it is 0, says that only so many of the next links may read the output, and nothing
	// after them. A back end may then keep the output elsewhere than in its buffer.
	Lasts int
}

// Links returns the links of an instruction whose op is a Chain, as instructions.
func Links[T kernel.Float](chain Instruction[T]) (links []Instruction[T]) {
	in := chain.In
	for i, link := range chain.Op.(Chain).Links {
		links = append(links, Apply(link.Op, chain.Out[i], in[:link.Inputs]...))
		in = in[link.Inputs:]
	}
	return links
}

// Broadcasts reports whether every row of a link's output reads the whole of an input,
// given their lengths. Such an input is not cut into slabs.
func Broadcasts(op any, input, output int) bool {
	switch op.(type) {
	case ops.Binary, ops.Repeat, ops.NormaliseOp, FusedNormalise:
		return input < output
	}
	return false
}
