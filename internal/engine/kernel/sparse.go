package kernel

import "slices"

// A listFunc lists, for each row of a, the elements that differ from the row's shift. It writes their
// values minus the shift, and their column numbers to places. It ends each row's list with the shift
// itself, at the column `closing`, so no list is empty. It may write 16 entries beyond the end.
type listFunc func(values *float32, places, counts *uint8, a *float32, stride, rows, cols int, shifts *float32, closing int)

// A combineFunc computes c[i, j] = add[i, j] + (carry[i, j] + Σ value·b[place, j]), over
// row i's list, for a fixed number of vectors. carry is packed, and may be nil. The
// rest is as for a tileFunc.
type combineFunc func(values *float32, places, counts *uint8, rows int, b *byte, bStride int, carry, c *byte,
	cStride int, add *byte, addStride, last, relu int)

// A sparseColumn holds the kernels for panels of one width. Its pack also writes the sum of the rows,
// after the last of them.
type sparseColumn struct {
	pack    packFunc
	combine combineFunc
}

// HasSparse reports whether there are kernels that skip zeros.
func HasSparse[T Float]() bool { return active.sparse != nil && sizeOf[T]() == 4 }

// Sparse is a narrow matrix in compressed sparse row form: the values and column numbers of its
// nonzero elements, and their count in each row. It may be used only if HasSparse.
type Sparse[T Float] struct {
	values            []T
	places, counts    []uint8
	cols              int
	transposed, zeros []T
}

// maxSparseCols keeps column numbers and counts within a byte.
const maxSparseCols = 248

// Set lists the nonzero elements of a row-major or column-major matrix.
func (s *Sparse[T]) Set(a Matrix[T]) {
	s.zeros = resized(s.zeros, a.Rows)
	s.set(a, s.zeros, 0)
}

func (s *Sparse[T]) set(a Matrix[T], shifts []T, closing int) {
	a.mustFit()
	if a.Cols > maxSparseCols || (a.ColStride != 1 && a.RowStride != 1) {
		panic("kernel: a matrix cannot be listed")
	}
	if a.ColStride != 1 {
		s.transposed = resized(s.transposed, a.Rows*a.Cols)
		Transpose(RowMajor(s.transposed, a.Rows, a.Cols), a.T())
		a = RowMajor(s.transposed, a.Rows, a.Cols)
	}
	room := a.Rows*(a.Cols+1) + 16
	s.values = resized(s.values, room)
	s.places = resized(s.places, room)
	s.counts = resized(s.counts, a.Rows)
	s.cols = a.Cols
	active.list(address[float32](s.values), &s.places[0], &s.counts[0], address[float32](a.Data), 4*a.RowStride,
		a.Rows, a.Cols, address[float32](shifts[:a.Rows]), closing)
}

func resized[E any](x []E, n int) []E { return slices.Grow(x[:0], n)[:n] }

// SparseSlack is how many elements AddProduct may read beyond the last of b.
const SparseSlack = 16

// addWidth is the number of columns that AddProduct takes at once. It is the same on every instruction
// set, because it decides the order of the sums where rows overlap.
const addWidth = 96

// AddProduct sets c += s·b, row after row, so the rows of c may overlap. Both have a ColStride of 1.
func (s *Sparse[T]) AddProduct(c, b Matrix[T]) {
	b.Cols += SparseSlack
	b.mustFit()
	c.mustFit()
	if c.Rows != len(s.counts) || b.Rows != s.cols || b.Cols != c.Cols+SparseSlack || c.ColStride != 1 || b.ColStride != 1 {
		panic("kernel: the shapes of a product do not agree")
	}
	for j := 0; j < c.Cols; j += addWidth {
		part := Product[T]{C: c.Slice(0, c.Rows, j, min(j+addWidth, c.Cols)), Accumulate: true}
		s.combine(&part, b.Data[j:], b.RowStride, nil)
	}
}

// combine computes a product one panel wide, with s and b for its factors.
func (s *Sparse[T]) combine(p *Product[T], b []T, bStride int, carry []T) {
	lanes, relu := Lanes[T](), 0
	if p.ReLU {
		relu = 1
	}
	vectors := (p.C.Cols + lanes - 1) / lanes
	add, addStride := p.addend()
	active.sparse[vectors-1].combine(address[float32](s.values), &s.places[0], &s.counts[0], len(s.counts),
		address[byte](b), 4*bStride, address[byte](carry), address[byte](p.C.Data), 4*p.C.RowStride,
		address[byte](add), 4*addStride, p.C.Cols-(vectors-1)*lanes, relu)
}

// density estimates the fraction of a matrix's elements that are not zero.
func density[T Float](a Matrix[T]) float64 {
	const probes = 128
	found := 0
	for k := range uint32(probes) { // The probes follow a low-discrepancy sequence.
		i, j := uint64(k*0xC13FA9A9)*uint64(a.Rows)>>32, uint64(k*0x91E10DA5)*uint64(a.Cols)>>32
		if a.Data[int(i)*a.RowStride+int(j)*a.ColStride] != 0 {
			found++
		}
	}
	return float64(found) / probes
}
