package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A depthwise convolution has one filter for each channel, which is too little for a matrix product. It goes
// through a line of outputs once for each tap, with the channels side by side in the lanes of a vector.

// A depthwise holds one image. Its weights, or their gradients, have a row for each tap.
type depthwise[T kernel.Float] struct {
	*canvas[T]
	// A line is a block of rows×cols numbers. At stride 1 several pixels make one row, so that few channels
	// still fill the vectors, and the weights are repeated as often.
	rows, cols int
	weights    []T
}

func newDepthwise[T kernel.Float](f ops.Filters) *depthwise[T] {
	const longRow = 512
	pixels := 1
	for n := 2; f.SW == 1 && n <= f.OW && n*f.C <= longRow; n++ {
		if f.OW%n == 0 {
			pixels = n
		}
	}
	return &depthwise[T]{newCanvas[T](f, 1), f.OW / pixels, pixels * f.C, kernel.Aligned[T](f.Taps() * pixels * f.C)}
}

func (d *depthwise[T]) loadWeights(w []T) {
	for tap := range d.Taps() {
		mapRows(kernel.Copy, 0, d.cols/d.C, d.C, rowsOf(d.weights[tap*d.cols:], d.C), rowsOf(w[tap*d.C:], 0))
	}
}

// terms visits each tap of each line of an image's outputs y, with the three blocks that meet there.
func (d *depthwise[T]) terms(y []T, image int, visit func(x, w, y kernel.Operand[T])) {
	for line := range d.OH {
		outputs := rowsOf(y[(image*d.OH+line)*d.OW*d.C:], d.cols)
		for ky := range d.KH {
			for kx := range d.KW {
				inputs := d.data[(line*d.SH+ky*d.DH)*d.line+kx*d.DW*d.C:]
				visit(rowsOf(inputs, d.SW*d.cols), rowsOf(d.weights[(ky*d.KW+kx)*d.cols:], 0), outputs)
			}
		}
	}
}

func (d *depthwise[T]) addProduct(sum, a, b kernel.Operand[T]) {
	mapRows(kernel.MulAdd, 0, d.rows, d.cols, sum, a, b, sum)
}

// depthwiseWork is in the unit of minWork.
func depthwiseWork(f ops.Filters) int { return f.N * f.OH * f.OW * f.C * f.Taps() / 2 }

func (c call[T]) depthwiseConv(f ops.Filters, relu bool) func() {
	bias, size := c.bias(), f.OH*f.OW*f.C
	return c.split(f.N, 1, depthwiseWork(f), func(_, from, to int) func() {
		d := newDepthwise[T](f)
		return func() {
			d.loadWeights(c.in[1])
			for image := from; image < to; image++ {
				out := rowsOf(c.out[image*size:][:size], f.C)
				if bias == nil {
					clear(out.Data)
				} else {
					mapRows(kernel.Copy, 0, f.OH*f.OW, f.C, out, rowsOf(bias, 0))
				}
				d.load(c.in[0], image, image+1)
				d.terms(c.out, image, func(x, w, y kernel.Operand[T]) { d.addProduct(y, x, w) })
				if relu {
					mapRows(kernel.Gate, 0, 1, size, out, out, out)
				}
			}
		}
	})
}

func (c call[T]) depthwiseGradInput(f ops.Filters) func() {
	return c.split(f.N, 1, depthwiseWork(f), func(_, from, to int) func() {
		d := newDepthwise[T](f)
		return func() {
			d.loadWeights(c.in[1])
			for image := from; image < to; image++ {
				clear(d.data)
				d.terms(c.in[0], image, d.addProduct)
				d.store(c.out, image)
			}
		}
	})
}

func (c call[T]) depthwiseGradWeight(f ops.Filters) func() {
	parts := partsOfSum(f.N)
	return c.sumOfParts(parts, depthwiseWork(f), func(int) func([]T, int) {
		d := newDepthwise[T](f)
		return func(dw []T, part int) {
			clear(dw)
			for image := f.N * part / parts; image < f.N*(part+1)/parts; image++ {
				clear(d.weights) // Each image is summed alone, which keeps the rounding error small.
				d.load(c.in[0], image, image+1)
				d.terms(c.in[1], image, func(x, w, y kernel.Operand[T]) { d.addProduct(w, x, y) })
				for tap := range f.Taps() {
					sum := rowsOf(dw[tap*f.C:], 0)
					mapRows(kernel.Add, 0, d.cols/f.C, f.C, sum, sum, rowsOf(d.weights[tap*d.cols:], f.C))
				}
			}
		}
	})
}
