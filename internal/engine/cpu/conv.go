package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// This file has the direct forms of a convolution and its gradients, for the shapes that Winograd's algorithm
// does not suit. Each is a matrix product with a row for each patch of a few images.

// groupPositions is about how many patches go into one product: enough to repay
// packing the other factor, and few enough to stay in cache.
const groupPositions = 1024

// A canvas holds a few images with their padding, so that every patch lies within it.
type canvas[T kernel.Float] struct {
	ops.Filters
	data       []T
	images     int // how many it has room for
	line, size int // the numbers in a padded line, and in a padded image
}

func newCanvas[T kernel.Float](f ops.Filters, images int) *canvas[T] {
	v := &canvas[T]{Filters: f, images: images, line: (f.W + 2*f.Pad) * f.C}
	v.size = (f.H + 2*f.Pad) * v.line
	v.data = kernel.Aligned[T](images*v.size + kernel.SparseSlack)
	return v
}

func (v *canvas[T]) positions() int { return v.OH * v.OW }

// inside returns the lines of the canvas's i-th image, without their padding.
func (v *canvas[T]) inside(i int) kernel.Operand[T] {
	return rowsOf(v.data[i*v.size+v.Pad*(v.line+v.C):], v.line)
}

// load copies images from … to−1 of x onto the canvas. The padding is not written, so it stays zero.
func (v *canvas[T]) load(x []T, from, to int) {
	for i := from; i < to; i++ {
		mapRows(kernel.Copy, 0, v.H, v.W*v.C, v.inside(i-from), rowsOf(x[i*v.H*v.W*v.C:], v.W*v.C))
	}
}

// store copies the canvas's first image to image i of x.
func (v *canvas[T]) store(x []T, i int) {
	mapRows(kernel.Copy, 0, v.H, v.W*v.C, rowsOf(x[i*v.H*v.W*v.C:], v.W*v.C), v.inside(0))
}

// patches returns a matrix with a row for each patch. It reads the canvas in place, with nothing unfolded.
func (v *canvas[T]) patches() kernel.Gathered[T] {
	starts, taps := make([]int, v.images*v.positions()), make([]int, v.Taps()*v.C)
	for i := range starts {
		starts[i] = i/v.positions()*v.size + (i/v.OW%v.OH*v.line+i%v.OW*v.C)*v.Stride
	}
	for i := range taps {
		taps[i] = i/(v.KW*v.C)*v.line + i%(v.KW*v.C)
	}
	return kernel.Gather(v.data, starts, taps)
}

// groupCanvas returns a canvas for about groupPositions patches.
func groupCanvas[T kernel.Float](f ops.Filters) *canvas[T] {
	return newCanvas[T](f, min(f.N, max(1, groupPositions/(f.OH*f.OW))))
}

// convWork returns the work of one of a convolution's products, in the unit of minWork.
func convWork(f ops.Filters) int {
	return f.N * f.OH * f.OW * f.F / multiplyAddsPerWork * f.Taps() * f.C
}

func (c call[T]) conv(f ops.Filters, relu bool) func() {
	if single, ok := c.byWinograd(f); ok {
		return winogradConv(single, f, func() []float32 { return single.in[1] }, relu)
	}
	filters, result := kernel.RowMajor(c.in[1], f.Taps()*f.C, f.F), kernel.RowMajor(c.out, f.N*f.OH*f.OW, f.F)
	return c.split(f.N, 1, convWork(f), func(thread, from, to int) func() {
		v := groupCanvas[T](f)
		patches := v.patches()
		return func() {
			for first := from; first < to; first += v.images {
				end := min(first+v.images, to)
				v.load(c.in[0], first, end)
				c.multipliers[thread].Run(&kernel.Product[T]{
					C: result.Slice(first*v.positions(), end*v.positions(), 0, f.F),
					A: patches.FirstRows((end - first) * v.positions()), B: filters, Bias: c.bias(), ReLU: relu,
				})
			}
		}
	})
}

// convGradInput multiplies the output's gradient by the transposed filters, which gives the gradient of each
// patch. It then adds the patches up where they overlap.
func (c call[T]) convGradInput(f ops.Filters) func() {
	if single, ok := c.byWinograd(f); ok {
		return winogradGradInput(single, f)
	}
	const numbersInPatches = 1 << 15 // so that they stay in the cache until they are added
	run, size := f.KW*f.C, f.Taps()*f.C
	lines := min(f.OH, max(1, numbersInPatches/(f.OW*size)))
	transposed, outputs := c.rearranged.reserve(len(c.in[1])), kernel.RowMajor(c.in[0], f.N*f.OH*f.OW, f.F)
	scatter := c.split(f.N, 1, convWork(f), func(thread, from, to int) func() {
		v, work := newCanvas[T](f, 1), c.work[thread].reserve(lines*f.OW*size)
		addLines := func(image, top, bottom int) {
			gradients := outputs.Slice((image*f.OH+top)*f.OW, (image*f.OH+bottom)*f.OW, 0, f.F)
			c.multipliers[thread].Mul(kernel.RowMajor(work.data, gradients.Rows, size), gradients, kernel.RowMajor(transposed.data, f.F, size))
			for y := top; y < bottom; y++ {
				for ky := range f.KH {
					sums := rowsOf(v.data[(y*f.Stride+ky)*v.line:], f.Stride*f.C)
					mapRows(kernel.Add, 0, f.OW, run, sums, sums, rowsOf(work.data[(y-top)*f.OW*size+ky*run:], size))
				}
			}
		}
		return func() {
			for image := from; image < to; image++ {
				clear(v.data)
				for top := 0; top < f.OH; top += lines {
					addLines(image, top, min(top+lines, f.OH))
				}
				v.store(c.out, image)
			}
		}
	})
	return func() {
		kernel.Transpose(kernel.RowMajor(transposed.data, f.F, size), kernel.RowMajor(c.in[1], size, f.F))
		scatter()
	}
}

// convGradWeight multiplies the transposed patches by the output's gradient.
func (c call[T]) convGradWeight(f ops.Filters) func() {
	if single, ok := c.byWinograd(f); ok {
		return winogradGradWeight(single, f)
	}
	outputs := kernel.RowMajor(c.in[1], f.N*f.OH*f.OW, f.F)
	parts := partsOfSum(min(f.N, outputs.Rows/depthInPart))
	return c.sumOfParts(parts, convWork(f), func(thread int) func([]T, int) {
		v := groupCanvas[T](f)
		patches := v.patches()
		return func(dw []T, part int) {
			from, to := f.N*part/parts, f.N*(part+1)/parts
			for first := from; first < to; first += v.images {
				end := min(first+v.images, to)
				v.load(c.in[0], first, end)
				c.multipliers[thread].Run(&kernel.Product[T]{
					C: kernel.RowMajor(dw, f.Taps()*f.C, f.F), A: patches.FirstRows((end - first) * v.positions()).T(),
					B: outputs.Slice(first*v.positions(), end*v.positions(), 0, f.F), Accumulate: first > from,
				})
			}
		}
	})
}
