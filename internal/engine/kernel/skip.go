package kernel

// The blocking of a product that passes over zeros. A panel of B, skipDepth deep,
// stays in the first cache while it meets skipRows rows of A. Pictures have so few
// terms in such a panel that carrying their sums costs more than reading a deeper one.
const (
	skipDepth     = 88
	pictureDepth  = MostSparseCols
	skipRows      = 512
	skipCols      = 112 // the widest panel of any instruction set
	leastSkipCols = 48  // in fewer, multiply-adds wait for each other
)

// A skipper is the working memory of RunSkipping.
type skipper[T Float] struct {
	lists         blockLists[T]
	shifts        []T
	panel, totals []T
}

// blockLists holds one block of a left factor, in slices of one panel's depth.
type blockLists[T Float] []Sparse[T]

// Listed keeps a left factor's lists from one product to the next. The zero value has none yet.
type Listed[T Float] struct{ blocks []blockLists[T] }

// WorthSkipping reports whether an m×n result with sums of k terms should go to RunSkipping.
// It does not depend on m, so that a row's bits do not depend on its batch.
func WorthSkipping[T Float](n, k int) bool { return HasSparse[T]() && n >= leastSkipCols && k >= 16 }

// RunSkipping is Run for a product whose left factor is a's rows from top on. If many
// of its elements are zero it passes over them, which gives the same bits; a NaN or an
// infinity in B still spreads.
//
// It also passes over the background of standardised pictures, by A·B = (A − c)·B + c·ΣB.
// That rounds differently, but c depends only on the row, or on a's first column if a
// lies by columns.
//
// kept is nil, or serves only this part of this factor, whose values stay the same.
func (m *Multiplier[T]) RunSkipping(p *Product[T], a Matrix[T], top int, kept *Listed[T]) {
	if p.C.Rows == 0 || p.C.Cols == 0 {
		return
	}
	rows, listed := a.Slice(top, top+p.C.Rows, 0, a.Cols), kept != nil && kept.blocks != nil
	shifted := !listed && m.findShifts(a, top, rows.Rows)
	if !listed && !shifted && (rows.Rows < 8 || Density(rows) > active.mostDensity) {
		m.Run(p)
		return
	}
	if p.mustFit(); m.panel == nil {
		m.panel, m.totals = Aligned[T]((pictureDepth+1)*skipCols), Aligned[T](skipRows*skipCols)
	}
	depth, panelDepth := p.B.Rows, skipDepth
	if shifted && a.ColStride == 1 {
		panelDepth = pictureDepth
	}
	blocks, bands := (depth+depthBlock-1)/depthBlock, (p.C.Rows+skipRows-1)/skipRows
	if kept != nil && !listed {
		kept.blocks = make([]blockLists[T], bands*blocks)
	}
	for band := range bands {
		i0, i1 := p.C.Rows*band/bands, p.C.Rows*(band+1)/bands
		for block := range blocks {
			from, to := depth*block/blocks, depth*(block+1)/blocks
			lists := &m.lists
			if kept != nil {
				lists = &kept.blocks[band*blocks+block]
			}
			if !listed {
				lists.set(rows.Slice(i0, i1, from, to), m.shifts[i0:i1], panelDepth)
			}
			part := p.Slice(i0, i1, 0, p.C.Cols)
			part.B, part.Accumulate, part.ReLU = p.B.Slice(from, to, 0, p.B.Cols), p.Accumulate || block > 0, p.ReLU && block == blocks-1
			m.block(&part, *lists)
		}
	}
}

func (l *blockLists[T]) set(a Matrix[T], shifts []T, panelDepth int) {
	count := (a.Cols + panelDepth - 1) / panelDepth
	*l = resized(*l, count)
	edge := func(i int) int { return min(a.Cols, (a.Cols+7)/8*i/count*8) }
	for i := range count {
		(*l)[i].set(a.Slice(0, a.Rows, edge(i), edge(i+1)), shifts, edge(i+1)-edge(i))
	}
}

// findShifts sets the shift of each row, and reports whether any is not 0.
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

// background returns a picture's first value, if it is negative, as black is once
// standardised, and much of the picture seems to have it. Otherwise it returns 0.
func background[T Float](picture []T) T {
	const leastPixels, probes, leastFound = 128, 16, 5
	if len(picture) < leastPixels || picture[0] >= 0 || !Finite(float64(picture[0])) {
		return 0
	}
	found := 0
	for k := range uint32(probes) {
		if picture[uint64((k+1)*0x9E3779B9)*uint64(len(picture))>>32] == picture[0] {
			found++
		}
	}
	if found < leastFound {
		return 0
	}
	return picture[0]
}

// block computes a product that is at most depthBlock deep. Its sums are carried from
// one slice of the depth to the next, so their order is that of Run.
func (s *skipper[T]) block(p *Product[T], lists []Sparse[T]) {
	lanes := Lanes[T]()
	for j, width := 0, 0; j < p.C.Cols; j += width {
		vectors := nextPanel(p.C.Cols-j, lanes, len(active.sparse))
		width = vectors * lanes
		last, earlier := p.Slice(0, p.C.Rows, j, min(j+width, p.C.Cols)), Product[T]{C: RowMajor(s.totals, p.C.Rows, width)}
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
