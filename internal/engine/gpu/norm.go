package gpu

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

func (c call) normalise(op backend.FusedNormalise) {
	c.each("normalise", c.in[0], c.in[1], c.in[2], c.in[3], c.in[4], c.in[5], c.in[1].n, int(op.Activation), float32(op.Slope))
}

// sumInParts launches a kernel that gives some sums for each part of the rows, and adds the parts up into out.
// The kernel's first arguments are its result and the numbers of rows, channels and parts.
func (c call) sumInParts(name string, out floats, rows, channels int, args ...any) {
	parts := (rows + partTerms - 1) / partTerms
	partial := c.borrow(oddScratch, parts*out.n) // reduce begins with the other one
	c.launch(name, parts*channels, append([]any{partial, rows, channels, parts}, args...)...)
	c.reduce(out, partial, ops.Span{Outer: 1, N: parts, Inner: out.n}, false)
}

// moments takes two passes, the second for the deviations from the mean.
func (c call) moments() {
	x, channels := c.in[0], c.out.n/2
	rows := x.n / channels
	sums, squares := c.out.Slice(0, channels).(floats), c.out.Slice(channels, 2*channels).(floats)
	c.reduce(sums, x, ops.Span{Outer: 1, N: rows, Inner: channels}, false)
	c.sumInParts("squared_deviations", squares, rows, channels, x, sums)
	c.each("unary_Affine", c.out, 1/float32(rows), float32(0))
}

// centredSums runs a backend.FusedCentredSums whose second output is h, or with no activation an ops.CentredSums.
func (c call) centredSums(op backend.FusedCentredSums, h floats) {
	g, x, centre, gain, shift, addend := c.in[0], c.in[1], c.in[2], c.in[3], c.in[4], c.in[5]
	var y floats
	if op.Activation == kernel.ReLUByOutput {
		y, addend, gain, shift = c.in[3], c.in[4], nil, nil
	}
	c.sumInParts("centred_sums", c.out, x.n/centre.n, centre.n, h, g, addend, x, y, centre, gain, shift, int(op.Activation), float32(op.Slope))
}
