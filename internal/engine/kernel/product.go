package kernel

import "slices"

// Gathered is a matrix whose element (i, p) is Data[rows[i] + cols[p]]. That
// covers any strides, and also the patches of an image, so that a convolution
// is a matrix product with nothing unfolded.
type Gathered[T Float] struct {
	Data       []T
	rows, cols []int
	reach      int // the largest index used
}

// Gather returns the matrix with the given offsets, which it keeps.
func Gather[T Float](data []T, rows, cols []int) Gathered[T] {
	if slices.Min(rows) < 0 || slices.Min(cols) < 0 {
		panic("kernel: a negative offset")
	}
	return Gathered[T]{Data: data, rows: rows, cols: cols, reach: slices.Max(rows) + slices.Max(cols)}
}

// Gathered returns the same matrix as a product's left factor.
func (m Matrix[T]) Gathered() Gathered[T] {
	return Gather(m.Data, multiples(nil, m.Rows, m.RowStride), multiples(nil, m.Cols, m.ColStride))
}

func multiples(dst []int, n, stride int) []int {
	dst = slices.Grow(dst[:0], n)[:n]
	for i := range dst {
		dst[i] = i * stride
	}
	return dst
}

// T returns the transposed view.
func (g Gathered[T]) T() Gathered[T] {
	g.rows, g.cols = g.cols, g.rows
	return g
}

// FirstRows returns the view of the first n rows.
func (g Gathered[T]) FirstRows(n int) Gathered[T] {
	g.rows = g.rows[:n]
	return g
}

// A Product is C = A·B, then optionally plus a row, then optionally through ReLU.
// C has a ColStride of 1.
type Product[T Float] struct {
	C          Matrix[T]
	A          Gathered[T]
	B          Matrix[T]
	Bias       []T  // added to every row
	Accumulate bool // add to what C holds, in place of a bias
	ReLU       bool
	left       int // the number of its first term, if it is one block of a longer sum
}

// Slice returns the part of the product that makes rows i0 … i1−1 and columns
// j0 … j1−1 of C. The parts give the same bits as the whole.
func (p Product[T]) Slice(i0, i1, j0, j1 int) Product[T] {
	p.C = p.C.Slice(i0, i1, j0, j1)
	p.A.rows = p.A.rows[i0:i1]
	p.B = p.B.Slice(0, p.B.Rows, j0, j1)
	if p.Bias != nil {
		p.Bias = p.Bias[j0:j1]
	}
	return p
}

// These are the block sizes of a product. A panel of B with depthBlock rows stays in the L1 cache
// while it is multiplied by rowBlock rows of A, which stay in the L2 cache.
const (
	depthBlock = 256
	rowBlock   = 22 * tileRows
	colBlock   = 256
)

// Blocks returns the number of blocks in which a sum of so many terms is taken.
func Blocks(depth int) int { return (depth + depthBlock - 1) / depthBlock }

// Block returns the product that adds one block of the sums to C. Running all of them in order is
// running the whole. Each block's sums start from 0, so they may also be made elsewhere and added later.
func (p Product[T]) Block(i int) Product[T] {
	depth, blocks := p.B.Rows, Blocks(p.B.Rows)
	from, to := depth*i/blocks, depth*(i+1)/blocks
	p.left += from
	p.A.cols = p.A.cols[from:to]
	p.B = p.B.Slice(from, to, 0, p.B.Cols)
	if i > 0 {
		p.Bias, p.Accumulate = nil, true
	}
	p.ReLU = p.ReLU && i == blocks-1
	return p
}

// A Multiplier holds the working memory of products on one goroutine. The zero
// value is ready.
type Multiplier[T Float] struct {
	packed     []T
	rows, cols []int
	skipper[T]
}

// Mul sets c = a·b.
func (m *Multiplier[T]) Mul(c, a, b Matrix[T]) { m.strided(Product[T]{C: c, B: b}, a) }

// MulAdd sets c += a·b.
func (m *Multiplier[T]) MulAdd(c, a, b Matrix[T]) {
	m.strided(Product[T]{C: c, B: b, Accumulate: true}, a)
}

func (m *Multiplier[T]) strided(p Product[T], a Matrix[T]) {
	if a.Rows == 0 {
		return
	}
	if a.Cols > 0 {
		m.rows, m.cols = multiples(m.rows, a.Rows, a.RowStride), multiples(m.cols, a.Cols, a.ColStride)
		p.A = Gather(a.Data, m.rows, m.cols)
		m.Run(&p)
	} else if !p.Accumulate {
		Map(Fill, &Block[T]{Rows: p.C.Rows, Cols: p.C.Cols, X: [4]Operand[T]{{p.C.Data, p.C.RowStride}}})
	}
}

// Run computes a product. Each sum is taken in blocks of at most depthBlock
// terms, in an order that depends on its length alone.
func (m *Multiplier[T]) Run(p *Product[T]) {
	if p.C.Rows == 0 || p.C.Cols == 0 {
		return
	}
	p.mustFit()
	if m.packed == nil {
		m.packed = Aligned[T](depthBlock * colBlock)
	}
	for j := 0; j < p.C.Cols; j += colBlock {
		for block := range Blocks(p.B.Rows) {
			part := p.Slice(0, p.C.Rows, j, min(j+colBlock, p.C.Cols)).Block(block)
			if tiles := tilesFor[T](); tiles != nil {
				part.tiled(tiles, m.packed)
			} else {
				part.plain(m.packed)
			}
		}
	}
}

func (p *Product[T]) mustFit() {
	p.B.mustFit()
	p.C.mustFit()
	if p.A.reach >= len(p.A.Data) || len(p.A.rows) != p.C.Rows || len(p.A.cols) != p.B.Rows ||
		p.B.Cols != p.C.Cols || (p.C.ColStride != 1 && p.C.Cols > 1) || (p.Bias != nil && len(p.Bias) != p.C.Cols) {
		panic("kernel: the shapes of a product do not agree")
	}
}

// addend returns what is added to the sums, and its stride between rows.
func (p *Product[T]) addend() ([]T, int) {
	if p.Accumulate {
		return p.C.Data, p.C.RowStride
	}
	return p.Bias, 0
}

// plain is the twin in Go of tiled. It takes four columns of B at a time, which it first copies to
// packed.
func (p *Product[T]) plain(packed []T) {
	depth := p.B.Rows
	add, addStride := p.addend()
	for j := 0; j < p.C.Cols; j += 4 {
		width := min(4, p.C.Cols-j)
		copyPlain(Matrix[T]{Data: packed, RowStride: 4, ColStride: 1}, p.B.Slice(0, depth, j, j+width))
		for i, row := range p.A.rows {
			sums := fourSums(p.A.Data[row:], p.A.cols, packed)
			for n, sum := range sums[:width] {
				if add != nil {
					sum += add[i*addStride+j+n]
				}
				if p.ReLU && sum < 0 {
					sum = 0
				}
				p.C.Data[i*p.C.RowStride+j+n] = sum
			}
		}
	}
}

func fourSums[T Float](a []T, cols []int, packed []T) [4]T {
	var s0, s1, s2, s3 T
	for p, col := range cols {
		x, b := a[col], (*[4]T)(packed[4*p:])
		s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
	}
	return [4]T{s0, s1, s2, s3}
}
