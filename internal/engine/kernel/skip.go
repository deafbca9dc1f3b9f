package kernel

import "slices"

// These are the block sizes of a product that skips zeros. A panel of B with skipDepth rows stays in
// the L1 cache while it is multiplied by skipRows rows of A. Images have so few terms in such a panel
// that carrying their sums to the next costs more than reading a deeper one.
const (
	skipDepth   = 88
	imageDepth  = maxSparseCols
	skipRows    = 512
	skipCols    = 112 // the widest panel of any instruction set
	minSkipCols = 48  // With fewer columns, multiply-adds wait for each other.
)

// A skipper is the working memory of RunSkipping.
type skipper[T Float] struct {
	lists         blockLists[T]
	shifts        []T
	panel, totals []T
}

// blockLists holds one block of a left factor, in slices of one panel's depth.
type blockLists[T Float] []Sparse[T]

// A ListCache keeps a left factor's lists of nonzero elements from one product to the next. The zero
// value is empty.
type ListCache[T Float] struct{ blocks []blockLists[T] }

// WorthSkipping reports whether an m×n result with sums of k terms should go to RunSkipping.
// It does not depend on m, so that a row's bits do not depend on its batch.
func WorthSkipping[T Float](n, k int) bool { return HasSparse[T]() && n >= minSkipCols && k >= 16 }

// RunSkipping is Run for a product whose left factor is the rows of a from top on. If many of its
// elements are zero it skips them, which gives the same bits. A NaN or an infinity in B still reaches
// the result.
//
// It also skips the constant background c of standardised images, by A·B = (A − c)·B + c·ΣB. That
// rounds differently. But c depends only on the row, or on a's first column if a is column-major, so
// the bits do not depend on how the work is divided.
//
// cache may be nil. Otherwise it must be used only for these rows of this factor, whose values must not
// change.
func (m *Multiplier[T]) RunSkipping(p *Product[T], a Matrix[T], top int, cache *ListCache[T]) {
	if p.C.Rows == 0 || p.C.Cols == 0 {
		return
	}
	rows := a.Slice(top, top+p.C.Rows, p.left, p.left+p.B.Rows)
	listed := cache != nil && cache.blocks != nil
	shifted := !listed && m.findShifts(a, top, rows.Rows)
	if !listed && !shifted && (rows.Rows < 8 || density(rows) > active.maxDensity) {
		m.Run(p)
		return
	}
	p.mustFit()
	if m.panel == nil {
		m.panel, m.totals = Aligned[T]((imageDepth+1)*skipCols), Aligned[T](skipRows*skipCols)
	}
	panelDepth := skipDepth
	if shifted && a.ColStride == 1 {
		panelDepth = imageDepth
	}
	blocks, bands := Blocks(p.B.Rows), (p.C.Rows+skipRows-1)/skipRows
	for band := range bands {
		i0, i1 := p.C.Rows*band/bands, p.C.Rows*(band+1)/bands
		for block := range blocks {
			part := p.Slice(i0, i1, 0, p.C.Cols).Block(block)
			if listed {
				m.block(&part, cache.blocks[band*blocks+block])
				continue
			}
			m.lists.set(a.Slice(top+i0, top+i1, part.left, part.left+part.B.Rows), m.shifts[i0:i1], panelDepth)
			m.block(&part, m.lists)
			if cache != nil {
				cache.blocks = append(cache.blocks, m.lists.compact())
			}
		}
	}
}

// compact returns a copy that has no spare room.
func (l blockLists[T]) compact() blockLists[T] {
	copies := make(blockLists[T], len(l))
	for i, s := range l {
		n := 0
		for _, count := range s.counts {
			n += int(count)
		}
		copies[i] = Sparse[T]{values: slices.Clone(s.values[:n]), places: slices.Clone(s.places[:n]), counts: slices.Clone(s.counts), cols: s.cols}
	}
	return copies
}

func (l *blockLists[T]) set(a Matrix[T], shifts []T, panelDepth int) {
	count := (a.Cols + panelDepth - 1) / panelDepth
	*l = resized(*l, count)
	edge := func(i int) int { return min(a.Cols, (a.Cols+7)/8*i/count*8) }
	for i := range count {
		(*l)[i].set(a.Slice(0, a.Rows, edge(i), edge(i+1)), shifts, edge(i+1)-edge(i))
	}
}

// findShifts sets each row's shift to its background, and reports whether any is not 0.
func (s *skipper[T]) findShifts(a Matrix[T], top, rows int) (found bool) {
	s.shifts = resized(s.shifts, rows)
	if a.ColStride != 1 {
		shift := background(a.Data[:a.Rows])
		for i := range s.shifts {
			s.shifts[i] = shift
		}
		return shift != 0
	}
	for i := range s.shifts {
		s.shifts[i] = background(a.Data[(top+i)*a.RowStride:][:a.Cols])
		found = found || s.shifts[i] != 0
	}
	return found
}

// background returns an image's first value if it is negative, as standardised black is, and a sample
// of the pixels suggests that much of the image has that value. Otherwise it returns 0.
func background[T Float](image []T) T {
	const minPixels, probes, minFound = 128, 16, 5
	if len(image) < minPixels || image[0] >= 0 || !Finite(float64(image[0])) {
		return 0
	}
	found := 0
	for k := range uint32(probes) {
		if image[uint64((k+1)*0x9E3779B9)*uint64(len(image))>>32] == image[0] {
			found++
		}
		if found == minFound {
			return image[0]
		}
	}
	return 0
}

// block computes a product that is at most depthBlock deep. Its sums are carried from
// one slice of the depth to the next, so their order is that of Run.
func (s *skipper[T]) block(p *Product[T], lists []Sparse[T]) {
	lanes := Lanes[T]()
	for j, width := 0, 0; j < p.C.Cols; j += width {
		vectors := nextPanel(p.C.Cols-j, lanes, len(active.sparse))
		width = vectors * lanes
		last := p.Slice(0, p.C.Rows, j, min(j+width, p.C.Cols))
		earlier := Product[T]{C: RowMajor(s.totals, p.C.Rows, width)}
		var carry []T
		for i, from := 0, 0; i < len(lists); i, from = i+1, from+lists[i].cols {
			s.pack(last.B.Slice(from, from+lists[i].cols, 0, last.B.Cols), vectors)
			if i < len(lists)-1 {
				lists[i].combine(&earlier, s.panel, width, carry)
			} else {
				lists[i].combine(&last, s.panel, width, carry)
			}
			carry = s.totals
		}
	}
}

// pack fills the panel with the rows of b, and then their sum.
func (s *skipper[T]) pack(b Matrix[T], vectors int) {
	lanes := Lanes[T]()
	if b.ColStride != 1 {
		panel := Matrix[T]{Data: s.panel, Rows: b.Rows, Cols: b.Cols, RowStride: vectors * lanes, ColStride: 1}
		panel.fill(b)
		b = panel
	}
	active.sparse[vectors-1].pack(address[byte](s.panel), address[byte](b.Data), 4*b.RowStride, b.Rows, b.Cols-(vectors-1)*lanes)
}
