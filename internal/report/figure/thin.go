package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// vertex is a point of a line, and the row that it came from.
type vertex struct {
	vg.Point
	row      int
	afterGap bool
}

func byX(a, b vertex) int { return cmp.Compare(a.X, b.X) }

func byY(a, b vertex) int { return cmp.Compare(a.Y, b.Y) }

func byRow(a, b vertex) int { return a.row - b.row }

// thinned returns the vertices of a line through n rows, given each row's place if it has one.
//
// A line with more rows than the figure has pixel columns is shortened. Of each visit to a column it
// keeps the highest point and the lowest, and also the first or the last if the line jumps there from or to
// a column that is not the next. A gap within a column could not be seen, and is closed.
func thinned(n int, grain vg.Length, place func(row int) (vg.Point, bool)) []vertex {
	column := func(v vertex) float64 { return math.Floor(float64(v.X / grain)) }
	var kept, visit []vertex
	jumpedIn := true
	leave := func(jumps bool) {
		chosen := []vertex{slices.MinFunc(visit, byY), slices.MaxFunc(visit, byY)}
		if jumpedIn {
			chosen = append(chosen, visit[0])
		}
		if jumps {
			chosen = append(chosen, visit[len(visit)-1])
		}
		slices.SortFunc(chosen, byRow)
		kept = append(kept, slices.Compact(chosen)...)
		visit, jumpedIn = visit[:0], jumps
	}
	short, gap := vg.Length(n) <= figureWidth/grain, true
	for row := range n {
		at, ok := place(row)
		v := vertex{at, row, gap}
		gap = !ok
		if !ok {
			continue
		}
		if len(visit) > 0 {
			if apart := math.Abs(column(v) - column(visit[0])); short || apart > 0 {
				leave(v.afterGap || apart > 1)
			} else {
				v.afterGap = false
			}
		}
		visit = append(visit, v)
	}
	if len(visit) > 0 {
		leave(true)
	}
	return outlined(kept, int(2*figureWidth/grain))
}

// outlined shortens a path that wanders to and fro, and so gains little from columns. It cuts the
// path into stretches, and keeps its two ends and each stretch's extremes in both directions.
func outlined(path []vertex, stretches int) (kept []vertex) {
	if len(path) <= 4*stretches {
		return path
	}
	gap := false
	for s := range stretches {
		stretch := path[s*len(path)/stretches : (s+1)*len(path)/stretches]
		chosen := []vertex{
			path[0], path[len(path)-1],
			slices.MinFunc(stretch, byX), slices.MaxFunc(stretch, byX),
			slices.MinFunc(stretch, byY), slices.MaxFunc(stretch, byY),
		}
		for _, v := range stretch {
			gap = gap || v.afterGap
			if slices.Contains(chosen, v) {
				kept = append(kept, vertex{v.Point, v.row, gap})
				gap = false
			}
		}
	}
	return kept
}

// unbroken splits a line at its gaps.
func unbroken(line []vertex) (pieces [][]vertex) {
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || line[i].afterGap {
			pieces = append(pieces, line[start:i])
			start = i
		}
	}
	return pieces
}

func positions(line []vertex) []vg.Point {
	return mapped(line, func(v vertex) vg.Point { return v.Point })
}

// crowd is more marks than can be told apart.
const crowd = 1500

// sieve drops, from a crowd, each mark that would fall on an earlier one. A mark that stands
// apart always stays. The nil sieve keeps all.
type sieve struct {
	mesh vg.Length
	seen map[[4]int64]bool
}

func newSieve(marks int, mesh vg.Length) *sieve {
	if marks <= crowd {
		return nil
	}
	return &sieve{mesh, map[[4]int64]bool{}}
}

// keeps reports whether the mark with these two ends is the first to fall in their cells of the mesh.
func (s *sieve) keeps(a, b vg.Point) bool {
	if s == nil {
		return true
	}
	key := [4]int64{int64(a.X / s.mesh), int64(a.Y / s.mesh), int64(b.X / s.mesh), int64(b.Y / s.mesh)}
	seen := s.seen[key]
	s.seen[key] = true
	return !seen
}
