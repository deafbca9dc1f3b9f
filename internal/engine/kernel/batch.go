package kernel

// Blocked is the layout of several matrices of one shape. Each is cut into blocks of BlockLanes
// columns, and a block is stored row by row. The rows are padded to a multiple of MaxBlockLanes, and the
// columns to whole blocks. So all that a tile of a product reads lies at fixed distances, which suits
// products that are too small to repay packing.
type Blocked struct {
	Count, Rows, Cols int
	// Stride is the distance from one matrix to the next. NewBlocked gives the least, which may be raised.
	Stride int
}

// NewBlocked returns the layout of count matrices.
func NewBlocked(count, rows, cols int) Blocked {
	b := Blocked{Count: count, Rows: rows, Cols: cols}
	// The extra cache line keeps the same element of different matrices in different sets of the cache.
	b.Stride = b.Blocks()*b.blockSize() + MaxBlockLanes
	return b
}

func (b Blocked) blockSize() int {
	return (b.Rows + MaxBlockLanes - 1) / MaxBlockLanes * MaxBlockLanes * BlockLanes()
}

// Blocks returns the number of blocks in a matrix.
func (b Blocked) Blocks() int { return (b.Cols + BlockLanes() - 1) / BlockLanes() }

// Len returns how many numbers hold all the matrices.
func (b Blocked) Len() int { return b.Count * b.Stride }

// Index returns where element (i, j) of matrix m lies.
func (b Blocked) Index(m, i, j int) int {
	lanes := BlockLanes()
	return m*b.Stride + j/lanes*b.blockSize() + i*lanes + j%lanes
}

// A batchFunc computes n tiles of C, each of blockRows rows by a fixed number of blocks. at lists where
// each tile's C, A and B begin. The distances between blocks are in bytes. For each term of each sum, it
// may ask the cache for ahead[i], and then move that on by pace[i] bytes.
type batchFunc func(c, a, b *float32, at *[3]int32, n, depth, cBlock, aBlock, bBlock, accumulate int, ahead [2]*float32, pace [2]int)

// blockRows returns the height of a tile that is so many blocks wide.
func blockRows(blocks int) int { return BlockLanes() / min(blocks, 2) }

// A Batch is the products Cₘ = Aₘ·Bₘ, or Cₘ = Aₘᵀ·Bₘ, of Blocked matrices, taken in the order of m.
// The padding of C receives products of the padding of A and B, which no other element depends on.
type Batch struct {
	c, a, b    Blocked
	transposed bool
	blocks     int // across a tile
	at         [][3]int32
}

// NewBatch lists the tiles of the products.
func NewBatch(c, a, b Blocked, transposed bool) *Batch {
	rows, depth := a.Rows, a.Cols
	if transposed {
		rows, depth = depth, rows
	}
	if c.Rows != rows || b.Rows != depth || c.Cols != b.Cols || a.Count != c.Count || b.Count != c.Count {
		panic("kernel: the shapes of a product do not agree")
	}
	p := &Batch{c: c, a: a, b: b, transposed: transposed, blocks: 3}
	for c.Blocks()%p.blocks != 0 {
		p.blocks--
	}
	for m := range c.Count {
		for j := 0; j < c.Cols; j += p.blocks * BlockLanes() {
			for i := 0; i < c.Rows; i += blockRows(p.blocks) {
				p.at = append(p.at, [3]int32{offset32(c.Index(m, i, j)), offset32(p.left(m, i, 0)), offset32(b.Index(m, 0, j))})
			}
		}
	}
	return p
}

// left returns where element (i, k) of the left factor of product m lies.
func (p *Batch) left(m, i, k int) int {
	if p.transposed {
		return p.a.Index(m, k, i)
	}
	return p.a.Index(m, i, k)
}

// Run computes the products from the first depth terms of each sum, which are added one by one.
// If accumulate is set, it adds the sums to what C holds. Meanwhile it brings ahead, which the caller
// will need next, into the cache.
func (p *Batch) Run(c, a, b []float32, depth int, accumulate bool, ahead [2][]float32) {
	if len(c) < p.c.Len() || len(a) < p.a.Len() || len(b) < p.b.Len() || depth < 1 || depth > p.b.Rows {
		panic("kernel: a matrix reaches outside its data")
	}
	if !HasWinograd() {
		p.plain(c, a, b, depth, accumulate)
		return
	}
	from, pace := [2]*float32{&c[0], &c[0]}, [2]int{}
	for i, next := range ahead {
		if terms := len(p.at) * depth; len(next) > 0 {
			from[i], pace[i] = &next[0], min(64, (4*len(next)+terms-1)/terms)
		}
	}
	active.winograd.batches[p.blocks-1][oneIf(p.transposed)](&c[0], &a[0], &b[0], &p.at[0], len(p.at), depth,
		4*p.c.blockSize(), 4*p.a.blockSize(), 4*p.b.blockSize(), oneIf(accumulate), from, pace)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// plain is the twin in Go of every batchFunc.
func (p *Batch) plain(c, a, b []float32, depth int, accumulate bool) {
	for m := range p.c.Count {
		for i := range p.c.Rows {
			for j := range p.c.Cols {
				var sum float32
				for k := range depth {
					sum += a[p.left(m, i, k)] * b[p.b.Index(m, k, j)]
				}
				if accumulate {
					sum += c[p.c.Index(m, i, j)]
				}
				c[p.c.Index(m, i, j)] = sum
			}
		}
	}
}
