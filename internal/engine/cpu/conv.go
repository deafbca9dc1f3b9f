package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// This file has the direct forms of a convolution and its gradients, for the shapes that Winograd's algorithm
// does not suit. Each is a matrix product with a row for each patch of a few images, for each group of filters.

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
	v := &canvas[T]{Filters: f, images: images, line: (f.Left + f.W + f.Right()) * f.C}
	v.size = (f.Top + f.H + f.Bottom()) * v.line
	v.data = kernel.Aligned[T](images*v.size + kernel.SparseSlack)
	return v
}

func (v *canvas[T]) positions() int { return v.OH * v.OW }

// inside returns the lines of the canvas's i-th image, without their padding.
func (v *canvas[T]) inside(i int) kernel.Operand[T] {
	return rowsOf(v.data[i*v.size+v.Top*v.line+v.Left*v.C:], v.line)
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

// patches returns, for each group of filters, a matrix with a row for each patch. It reads the canvas in place, with
// nothing unfolded.
func (v *canvas[T]) patches() (groups []kernel.Gathered[T]) {
	starts, channels := make([]int, v.images*v.positions()), v.GroupChannels()
	for i := range starts {
		starts[i] = i/v.positions()*v.size + i/v.OW%v.OH*v.SH*v.line + i%v.OW*v.SW*v.C
	}
	for group := range v.Groups {
		taps := make([]int, v.Depth())
		for i := range taps {
			taps[i] = i/channels/v.KW*v.DH*v.line + i/channels%v.KW*v.DW*v.C + group*channels + i%channels
		}
		groups = append(groups, kernel.Gather(v.data, starts, taps))
	}
	return groups
}

// ofGroup returns a group's columns of a matrix that has one for each filter.
func (v *canvas[T]) ofGroup(m kernel.Matrix[T], group int) kernel.Matrix[T] {
	return m.Slice(0, m.Rows, group*v.GroupFilters(), (group+1)*v.GroupFilters())
}

// addPatches adds the patches of one line of positions, in the channels of one group, to the canvas's first image.
func (v *canvas[T]) addPatches(patches []T, line, group int) {
	channels, together := v.GroupChannels(), 1
	if v.DW == 1 && v.Groups == 1 {
		together = v.KW // These taps lie side by side.
	}
	for tap := 0; tap < v.Taps(); tap += together {
		sums := rowsOf(v.data[(line*v.SH+tap/v.KW*v.DH)*v.line+tap%v.KW*v.DW*v.C+group*channels:], v.SW*v.C)
		mapRows(kernel.Add, 0, v.OW, together*channels, sums, sums, rowsOf(patches[tap*channels:], v.Depth()))
	}
}

// groupCanvas returns a canvas for about groupPositions patches.
func groupCanvas[T kernel.Float](f ops.Filters) *canvas[T] {
	return newCanvas[T](f, min(f.N, max(1, groupPositions/(f.OH*f.OW))))
}

// convWork returns the work of one of a convolution's products, in the unit of minWork.
func convWork(f ops.Filters) int {
	return f.N * f.OH * f.OW * f.F / multiplyAddsPerWork * f.Depth()
}

func (c call[T]) conv(f ops.Filters, relu bool) func() {
	if single, ok := c.byWinograd(f); ok {
		return winogradConv(single, f, func() []float32 { return single.in[1] }, relu)
	}
	if f.Depthwise() {
		return c.depthwiseConv(f, relu)
	}
	filters, result := kernel.RowMajor(c.in[1], f.Depth(), f.F), kernel.RowMajor(c.out, f.N*f.OH*f.OW, f.F)
	return c.split(f.N, 1, convWork(f), func(thread, from, to int) func() {
		v := groupCanvas[T](f)
		patches := v.patches()
		return func() {
			for first := from; first < to; first += v.images {
				end := min(first+v.images, to)
				v.load(c.in[0], first, end)
				for group := range patches {
					whole := kernel.Product[T]{
						C: result.Slice(first*v.positions(), end*v.positions(), 0, f.F), A: patches[group], B: filters, Bias: c.bias(), ReLU: relu,
					}
					part := whole.Slice(0, whole.C.Rows, group*f.GroupFilters(), (group+1)*f.GroupFilters())
					c.multipliers[thread].Run(&part)
				}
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
	if f.Depthwise() {
		return c.depthwiseGradInput(f)
	}
	const numbersInPatches = 1 << 15 // so that they stay in the cache until they are added
	filters, size := f.GroupFilters(), f.Depth()
	lines := min(f.OH, max(1, numbersInPatches/(f.OW*size)))
	transposed, outputs := c.rearranged.reserve(len(c.in[1])), kernel.RowMajor(c.in[0], f.N*f.OH*f.OW, f.F)
	scatter := c.split(f.N, 1, convWork(f), func(thread, from, to int) func() {
		v, work := newCanvas[T](f, 1), c.work[thread].reserve(lines*f.OW*size)
		addLines := func(image, top, bottom int) {
			gradients := outputs.Slice((image*f.OH+top)*f.OW, (image*f.OH+bottom)*f.OW, 0, f.F)
			for group := range f.Groups {
				weights := kernel.RowMajor(transposed.data[group*filters*size:], filters, size)
				c.multipliers[thread].Mul(kernel.RowMajor(work.data, gradients.Rows, size), v.ofGroup(gradients, group), weights)
				for y := top; y < bottom; y++ {
					v.addPatches(work.data[(y-top)*f.OW*size:], y, group)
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
	if f.Depthwise() {
		return c.depthwiseGradWeight(f)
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
				for group := range patches {
					c.multipliers[thread].Run(&kernel.Product[T]{
						C: v.ofGroup(kernel.RowMajor(dw, f.Depth(), f.F), group), A: patches[group].FirstRows((end - first) * v.positions()).T(),
						B: v.ofGroup(outputs.Slice(first*v.positions(), end*v.positions(), 0, f.F), group), Accumulate: first > from,
					})
				}
			}
		}
	})
}
