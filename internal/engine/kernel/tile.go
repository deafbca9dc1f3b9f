package kernel

// tileRows is the height of the tallest tile. A tile is the part of C that is summed in registers.
const tileRows = 6

// A tileFunc computes a stack of tiles of C, each a fixed number of rows by a
// fixed number of vectors: c[i, j] = add[i, j] + Σₚ a[rows[i] + cols[p]]·b[p, j].
// Strides are in bytes, add may be nil, and of the last vector only the first
// `last` elements are used. b is a packed panel.
type tileFunc func(a *byte, rows, cols *int, k int, b, c *byte,
	cStride int, add *byte, addStride, tiles, last, relu int)

// A packFunc copies k rows of a panel of B side by side, zeroing what follows
// the first `last` elements of the last vector.
type packFunc func(dst, src *byte, stride, k, last int)

// A tileColumn holds the kernels for panels of one width.
type tileColumn struct {
	pack   packFunc
	byRows [tileRows]tileFunc
}

// A tileSet holds the kernels of one instruction set for one element type.
type tileSet struct {
	lanes     int          // elements in a vector
	byVectors []tileColumn // for panels 1, 2, … vectors wide
}

func tilesFor[T Float]() *tileSet {
	if sizeOf[T]() == 4 {
		return active.tiles32
	}
	return active.tiles64
}

// Lanes returns the number of elements in a vector. A product's columns are best
// split at multiples of it.
func Lanes[T Float]() int {
	if tiles := tilesFor[T](); tiles != nil {
		return tiles.lanes
	}
	return 4
}

// nextPanel returns how many vectors of the remaining columns to take. It evens the
// panels out, since a narrow one has too few sums to hide a multiply-add's latency.
func nextPanel(cols, lanes, maxVectors int) int {
	vectors := (cols + lanes - 1) / lanes
	panels := (vectors + maxVectors - 1) / maxVectors
	return (vectors + panels - 1) / panels
}

// A panel is a few columns of B, packed so that their rows are contiguous.
type panel[T Float] struct {
	*tileColumn
	data         []T
	from, stride int // its first column, and the elements in a packed row
	last         int // the elements in use in a row's last vector
}

// tiled computes one block of a product in assembly.
func (p *Product[T]) tiled(set *tileSet, packed []T) {
	depth := p.B.Rows
	for i := 0; i < p.C.Rows; {
		rows := p.C.Rows - i
		if rows > rowBlock+rowBlock/2 {
			rows = rowBlock
		}
		for j, vectors := 0, 0; j < p.C.Cols; j += vectors * set.lanes {
			vectors = nextPanel(p.C.Cols-j, set.lanes, len(set.byVectors))
			cols := min(vectors*set.lanes, p.C.Cols-j)
			b := panel[T]{&set.byVectors[vectors-1], packed, j, vectors * set.lanes, cols - (vectors-1)*set.lanes}
			if rows < p.C.Rows { // later rows need this panel again
				b.data = packed[j*depth:]
			}
			if i == 0 {
				b.fill(p.B.Slice(0, depth, j, j+cols))
			}
			p.stacks(&b, i, rows)
		}
		i += rows
	}
}

// fill packs columns of B into the panel.
func (b *panel[T]) fill(src Matrix[T]) {
	dst := Matrix[T]{Data: b.data, Rows: src.Rows, Cols: src.Cols, RowStride: b.stride, ColStride: 1}
	if src.ColStride == 1 {
		b.pack(address[byte](b.data), address[byte](src.Data), src.RowStride*sizeOf[T](), src.Rows, b.last)
		return
	}
	if src.Cols < b.stride {
		clear(b.data[:src.Rows*b.stride])
	}
	dst.fill(src)
}

// stacks covers rows with tiles of two heights that differ by one, since a low
// tile has too few sums to hide the latency of a multiply-add.
func (p *Product[T]) stacks(b *panel[T], from, rows int) {
	tiles := (rows + tileRows - 1) / tileRows
	height, taller := rows/tiles, rows%tiles
	if taller > 0 {
		p.stack(b, from, height+1, taller)
	}
	p.stack(b, from+taller*(height+1), height, tiles-taller)
}

// stack computes so many tiles of one height, one below another, from row i on.
func (p *Product[T]) stack(b *panel[T], i, height, tiles int) {
	size, relu := sizeOf[T](), 0
	if p.ReLU {
		relu = 1
	}
	add, addStride := p.addend()
	if add != nil {
		add = add[i*addStride+b.from:]
	}
	b.byRows[height-1](address[byte](p.A.Data), &p.A.rows[i], &p.A.cols[0], len(p.A.cols),
		address[byte](b.data), address[byte](p.C.Data[i*p.C.RowStride+b.from:]), p.C.RowStride*size,
		address[byte](add), addStride*size, tiles, b.last, relu)
}
