package figure

import (
	"cmp"
	"math"
	"slices"
)

// vertex is a point of a line, and the row that it came from.
type vertex struct {
	point
	row    int
	starts bool // a gap lies before it
}

// thinner shortens a line as its points arrive. Of each stay in a pixel column it keeps the
// highest point and the lowest, and the first and last too where the line jumps from or to
// another place. A gap within a column could not be seen, and is closed.
type thinner struct {
	grain float64
	kept  []vertex

	open                   bool // there is a current column
	column                 float64
	first, last, low, high vertex
	jumped                 bool // into the current column
}

func (t *thinner) add(v vertex) {
	column := math.Floor(v.x / t.grain)
	if t.open && column == t.column {
		v.starts = false
		if v.y < t.low.y {
			t.low = v
		}
		if v.y > t.high.y {
			t.high = v
		}
		t.last = v
		return
	}
	jumps := v.starts || math.Abs(column-t.column) > 1
	t.flush(jumps)
	t.open, t.column, t.jumped = true, column, jumps
	t.first, t.last, t.low, t.high = v, v, v, v
}

func (t *thinner) flush(leaves bool) {
	if !t.open {
		return
	}
	early, late := t.low, t.high
	if late.row < early.row {
		early, late = late, early
	}
	for i, v := range [...]vertex{t.first, early, late, t.last} {
		wanted := (i > 0 || t.jumped) && (i < 3 || leaves)
		if wanted && (len(t.kept) == 0 || t.kept[len(t.kept)-1].row < v.row) {
			t.kept = append(t.kept, v)
		}
	}
}

// finish returns the points kept. A path that wanders to and fro gains little from columns, so
// its stretches are then cut down to their extremes in both directions.
func (t *thinner) finish() []vertex {
	t.flush(true)
	stretches := int(2 * figureWidth / t.grain)
	if len(t.kept) <= 4*stretches {
		return t.kept
	}
	var out []vertex
	gap := false
	for s := range stretches {
		stretch := t.kept[s*len(t.kept)/stretches : (s+1)*len(t.kept)/stretches]
		byX := func(a, b vertex) int { return cmp.Compare(a.x, b.x) }
		byY := func(a, b vertex) int { return cmp.Compare(a.y, b.y) }
		rows := []int{
			t.kept[0].row, t.kept[len(t.kept)-1].row,
			slices.MinFunc(stretch, byX).row, slices.MaxFunc(stretch, byX).row,
			slices.MinFunc(stretch, byY).row, slices.MaxFunc(stretch, byY).row,
		}
		for _, v := range stretch {
			if gap = gap || v.starts; slices.Contains(rows, v.row) {
				v.starts, gap = gap, false
				out = append(out, v)
			}
		}
	}
	return out
}

// thinned returns the vertices of a line through n rows, given each row's place if it has one.
func thinned(n int, grain float64, place func(row int) (point, bool)) []vertex {
	t := thinner{grain: grain}
	short := float64(n) <= figureWidth/grain
	gap := true
	for row := range n {
		at, ok := place(row)
		switch {
		case !ok:
		case short:
			t.kept = append(t.kept, vertex{at, row, gap})
		default:
			t.add(vertex{at, row, gap})
		}
		gap = !ok
	}
	return t.finish()
}

// unbroken splits a line at its gaps.
func unbroken(line []vertex) [][]vertex {
	var pieces [][]vertex
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || line[i].starts {
			pieces, start = append(pieces, line[start:i]), i
		}
	}
	return pieces
}

// crowd is more marks than can be told apart.
const crowd = 1500

// sieve drops, from a crowd, each mark that would fall on an earlier one. A mark that stands
// apart always stays. The nil sieve keeps all.
type sieve struct {
	mesh float64
	seen map[[4]int32]bool
}

func newSieve(marks int, mesh float64) *sieve {
	if marks <= crowd {
		return nil
	}
	return &sieve{mesh, map[[4]int32]bool{}}
}

// keeps judges a mark by its two ends, which lie in the plot.
func (s *sieve) keeps(a, b point) bool {
	if s == nil {
		return true
	}
	key := [4]int32{int32(a.x / s.mesh), int32(a.y / s.mesh), int32(b.x / s.mesh), int32(b.y / s.mesh)}
	if s.seen[key] {
		return false
	}
	s.seen[key] = true
	return true
}
