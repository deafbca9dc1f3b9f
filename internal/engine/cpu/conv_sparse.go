package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// The gradient that comes back through max-pooling is at least three quarters zeros, and these
// derivatives of a convolution skip them. The gradient is copied onto a sheet whose lines are as wide
// as the padded input's. Then one line of the patch at position p is the KW·C consecutive numbers from
// p·C on.

// These limit the length of one list of nonzero elements, so that the rows that it points at stay in
// the L1 cache.
const (
	listedFilters   = 64
	listedPositions = 112
)

// worthListing reports whether there are sparse kernels, and a line of a patch is long enough
// to repay listing the gradient's nonzero elements. Winograd's algorithm is faster where it suits.
func (c call[T]) worthListing(f ops.Filters) bool {
	_, faster := c.byWinograd(f)
	return !faster && kernel.HasSparse[T]() && f.Contiguous() && f.Groups == 1 && f.KW*f.C >= 48
}

// A sheet holds one image's gradient, and a canvas for its input.
type sheet[T kernel.Float] struct {
	*canvas[T]
	gradient kernel.Matrix[T] // [positions, filters]
	run      int              // the numbers in a line of a patch
	list     kernel.Sparse[T]
}

func newSheet[T kernel.Float](f ops.Filters, filters int) *sheet[T] {
	width := f.Left + f.W + f.Right()
	positions := (f.OH-1)*width + f.OW
	return &sheet[T]{canvas: newCanvas[T](f, 1), gradient: kernel.RowMajor(kernel.Aligned[T](positions*filters), positions, filters), run: f.KW * f.C}
}

// loadGradient copies an image's gradient onto the sheet, for the filters from first on. The gaps between its
// lines are never written, so they stay zero.
func (s *sheet[T]) loadGradient(gradients []T, image, first int) {
	for y := range s.OH {
		to, from := s.gradient.Data[y*s.line/s.C*s.gradient.Cols:], gradients[(image*s.OH+y)*s.OW*s.F+first:]
		mapRows(kernel.Copy, 0, s.OW, s.gradient.Cols, rowsOf(to, s.gradient.Cols), rowsOf(from, s.F))
	}
}

// runs returns line y of the patches at positions from … to−1. They overlap.
func (s *sheet[T]) runs(y, from, to int) kernel.Matrix[T] {
	return kernel.Matrix[T]{Data: s.data[y*s.line+from*s.C:], Rows: to - from, Cols: s.run, RowStride: s.C, ColStride: 1}
}

func (c call[T]) sparseConvGradInput(f ops.Filters) func() {
	if !c.worthListing(f) {
		return c.convGradInput(f)
	}
	run, size := f.KW*f.C, f.KW*f.C*f.F
	transposed := kernel.Aligned[T](len(c.in[1]) + kernel.SparseSlack) // [KH, F, run]
	scatter := c.split(f.N, 1, len(c.in[0])*f.KH*run/multiplyAddsPerWork, func(_, from, to int) func() {
		s := newSheet[T](f, f.F)
		return func() {
			for image := from; image < to; image++ {
				s.loadGradient(c.in[0], image, 0)
				clear(s.data)
				for first := 0; first < f.F; first += listedFilters {
					end := min(first+listedFilters, f.F)
					s.list.Set(s.gradient.Slice(0, s.gradient.Rows, first, end))
					for y := range f.KH {
						s.list.AddProduct(s.runs(y, 0, s.gradient.Rows), kernel.RowMajor(transposed[y*size+first*run:], end-first, run))
					}
				}
				s.store(c.out, image)
			}
		}
	})
	return func() {
		for y := range f.KH {
			kernel.Transpose(kernel.RowMajor(transposed[y*size:], f.F, run), kernel.RowMajor(c.in[1][y*size:], run, f.F))
		}
		scatter()
	}
}

// sparseConvGradWeight has every thread go through all the images, for its own filters.
func (c call[T]) sparseConvGradWeight(f ops.Filters) func() {
	if !c.worthListing(f) {
		return c.convGradWeight(f)
	}
	result := kernel.RowMajor(c.out, f.Taps()*f.C, f.F)
	return c.split(f.F, cacheLine, len(c.in[1])*result.Rows/multiplyAddsPerWork, func(_, from, to int) func() {
		s := newSheet[T](f, to-from)
		sums := kernel.RowMajor(kernel.Aligned[T]((to-from)*result.Rows), to-from, result.Rows)
		return func() {
			clear(sums.Data)
			for image := range f.N {
				s.loadGradient(c.in[1], image, from)
				s.load(c.in[0], image, image+1)
				for first := 0; first < s.gradient.Rows; first += listedPositions {
					end := min(first+listedPositions, s.gradient.Rows)
					s.list.Set(s.gradient.Slice(first, end, 0, to-from).T())
					for y := range f.KH {
						s.list.AddProduct(sums.Slice(0, sums.Rows, y*s.run, (y+1)*s.run), s.runs(y, first, end))
					}
				}
			}
			kernel.Transpose(result.Slice(0, result.Rows, from, to), sums)
		}
	})
}
