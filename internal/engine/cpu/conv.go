package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// Each op of a convolution is a matrix product whose left factor is the patches of a few images. The
// patches are not unfolded. They are read in place from a zero-padded copy of the images, the canvas.

// groupPositions is about how many patches go into one product: enough to repay
// packing the other factor, and few enough to stay in cache.
const groupPositions = 1024

// A canvas says where an image is put in its zero-padded copy, and which patches are read from that.
type canvas struct {
	h, w, c        int // the size of an image
	height, width  int // the size of the padded copy
	top, left, gap int // where an image's first pixel goes, and the step to the next

	rows, cols, stride int   // the patches: how many, and how far apart
	taps               []int // the offset of each element within a patch
}

// inputCanvas is for the convolution itself, and for the gradient of its filters.
func inputCanvas(f ops.Filters) canvas {
	v := canvas{
		h: f.H, w: f.W, c: f.C, height: f.H + 2*f.Pad, width: f.W + 2*f.Pad, top: f.Pad, left: f.Pad, gap: 1,
		rows: f.OH, cols: f.OW, stride: f.Stride,
	}
	for tap := range f.Taps() {
		v.addTap(tap/f.KW, tap%f.KW)
	}
	return v
}

// outputCanvas is for the gradient of the input. For each input pixel it reads the outputs that the
// pixel took part in. Those are a patch of the output dilated by the stride, rotated by 180°.
func outputCanvas(f ops.Filters) canvas {
	v := canvas{
		h: f.OH, w: f.OW, c: f.F, height: f.H + 2*f.Pad + f.KH - 1, width: f.W + 2*f.Pad + f.KW - 1,
		top: f.KH - 1, left: f.KW - 1, gap: f.Stride,
		rows: f.H, cols: f.W, stride: 1,
	}
	for tap := range f.Taps() {
		v.addTap(f.Pad+f.KH-1-tap/f.KW, f.Pad+f.KW-1-tap%f.KW)
	}
	return v
}

func (v *canvas) addTap(y, x int) {
	for c := range v.c {
		v.taps = append(v.taps, (y*v.width+x)*v.c+c)
	}
}

func (v *canvas) positions() int { return v.rows * v.cols }

// A group is a range of images, with their patches as the rows of a matrix.
type group[T kernel.Float] struct {
	from, to int
	patches  kernel.Gathered[T]
}

// groups divides images from … to−1 into groups, which use one buffer in turn.
func groups[T kernel.Float](v *canvas, from, to int) []group[T] {
	size := min(to-from, max(1, groupPositions/v.positions()))
	buffer, starts := kernel.Aligned[T](size*v.height*v.width*v.c), make([]int, size*v.positions())
	for i := range starts {
		image, y, x := i/v.positions(), i/v.cols%v.rows, i%v.cols
		starts[i] = ((image*v.height+y*v.stride)*v.width + x*v.stride) * v.c
	}
	var all []group[T]
	for ; from < to; from += size {
		end := min(from+size, to)
		all = append(all, group[T]{from, end, kernel.Gather(buffer, starts[:(end-from)*v.positions()], v.taps)})
	}
	return all
}

// load copies a group's images onto its canvas. The padding is never written, so it stays zero.
func (g *group[T]) load(v *canvas, images []T) {
	line := v.width * v.c
	for i := g.from; i < g.to; i++ {
		src := images[i*v.h*v.w*v.c:]
		dst := g.patches.Data[((i-g.from)*v.height+v.top)*line+v.left*v.c:]
		if v.gap == 1 {
			mapRows(kernel.Copy, 0, v.h, v.w*v.c, rowsOf(dst, line), rowsOf(src, v.w*v.c))
			continue
		}
		for y := range v.h {
			mapRows(kernel.Copy, 0, v.w, v.c, rowsOf(dst[y*v.gap*line:], v.gap*v.c), rowsOf(src[y*v.w*v.c:], v.c))
		}
	}
}

// slideFilters multiplies every patch of the first input by a matrix of filters.
func (c call[T]) slideFilters(v canvas, images int, filters kernel.Matrix[T], relu bool) func() {
	work := len(c.out) * filters.Rows / multiplyAddsPerWork
	result := kernel.RowMajor(c.out, images*v.positions(), filters.Cols)
	return c.split(images, 1, work, func(thread, from, to int) func() {
		all := groups[T](&v, from, to)
		return func() {
			for _, g := range all {
				g.load(&v, c.in[0])
				c.multipliers[thread].Run(&kernel.Product[T]{
					C: result.Slice(g.from*v.positions(), g.to*v.positions(), 0, result.Cols),
					A: g.patches, B: filters, Bias: c.bias(), ReLU: relu,
				})
			}
		}
	})
}

func (c call[T]) conv(f ops.Filters, relu bool) func() {
	return c.slideFilters(inputCanvas(f), f.N, kernel.RowMajor(c.in[1], f.Taps()*f.C, f.F), relu)
}

func (c call[T]) convGradInput(f ops.Filters) func() {
	transposed := kernel.Aligned[T](len(c.in[1]))
	slide := c.slideFilters(outputCanvas(f), f.N, kernel.RowMajor(transposed, f.Taps()*f.F, f.C), false)
	return func() {
		for tap := 0; tap < len(transposed); tap += f.C * f.F {
			kernel.Transpose(kernel.RowMajor(transposed[tap:], f.F, f.C), kernel.RowMajor(c.in[1][tap:], f.C, f.F))
		}
		slide()
	}
}

// convGradWeight has every thread go through all the images, for its own part of
// the filters, so that no sum is split.
func (c call[T]) convGradWeight(f ops.Filters) func() {
	v := inputCanvas(f)
	result, outputs := kernel.RowMajor(c.out, len(v.taps), f.F), kernel.RowMajor(c.in[1], f.N*v.positions(), f.F)
	return c.splitProduct(result.Rows, f.F, outputs.Rows, func(thread, i0, i1, j0, j1 int) func() {
		all := groups[T](&v, 0, f.N)
		return func() {
			for _, g := range all {
				g.load(&v, c.in[0])
				part := kernel.Product[T]{
					C: result, A: g.patches.T(), B: outputs.Slice(g.from*v.positions(), g.to*v.positions(), 0, f.F),
					Accumulate: g.from > 0,
				}.Slice(i0, i1, j0, j1)
				c.multipliers[thread].Run(&part)
			}
		}
	})
}
