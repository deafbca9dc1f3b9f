package cpu

import (
	"github.com/gengap/gengap/internal/engine/cpu/winograd"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// byWinograd returns the call in float32, and whether Winograd's algorithm is to compute its convolution.
func (c call[T]) byWinograd(f ops.Filters) (call[float32], bool) {
	single, ok := any(c).(call[float32])
	return single, ok && kernel.HasWinograd() && winograd.Suits(f)
}

// winogradConv convolves the first input with filters, which it first transforms.
func winogradConv(c call[float32], f ops.Filters, weights func() []float32, relu bool) func() {
	conv := winograd.NewConv(f, relu)
	c.shared.reserve(conv.FiltersLen())
	return inOrder(
		c.split(f.C, 1, conv.FiltersLen(), func(thread, from, to int) func() {
			work := c.work[thread].reserve(conv.WorkLen())
			return func() { conv.Filters(c.shared.data, weights(), work.data, from, to) }
		}),
		c.split(conv.Strips, conv.Group, convWork(f)/4, func(thread, from, to int) func() {
			work := c.work[thread].reserve(conv.WorkLen())
			return func() { conv.Outputs(c.out, c.in[0], c.shared.data, c.bias(), work.data, from, to) }
		}))
}

func winogradGradInput(c call[float32], f ops.Filters) func() {
	rotated, size := c.rearranged.reserve(len(c.in[1])), f.C*f.F
	rotate := c.split(f.Taps(), 1, len(c.in[1]), func(_, from, to int) func() {
		return func() {
			for tap := from; tap < to; tap++ {
				kernel.Transpose(kernel.RowMajor(rotated.data[(f.Taps()-1-tap)*size:], f.F, f.C), kernel.RowMajor(c.in[1][tap*size:], f.C, f.F))
			}
		}
	})
	return inOrder(rotate, winogradConv(c, winograd.Reversed(f), func() []float32 { return rotated.data }, false))
}

func winogradGradWeight(c call[float32], f ops.Filters) func() {
	gradient := winograd.NewGradient(f)
	parts := partsOfSum(gradient.Strips / ((depthInPart + gradient.Across - 1) / gradient.Across))
	return c.sumOfParts(parts, convWork(f)/4, func(thread int) func([]float32, int) {
		work := c.work[thread].reserve(gradient.WorkLen())
		return func(dw []float32, part int) {
			gradient.Part(dw, c.in[0], c.in[1], work.data, gradient.Strips*part/parts, gradient.Strips*(part+1)/parts)
		}
	})
}
