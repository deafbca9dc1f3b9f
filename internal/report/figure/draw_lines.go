package figure

import (
	"math"
	"slices"
)

const (
	dotRadius = 3.0
	fewDots   = 60
)

func (s Style) lineLook() look {
	l := look{pen: linePen, paint: paint{color: s.Color}, dash: s.dash(s.Color.cue()), faint: s.Faint}
	if s.Faint {
		l.pen = hairPen
	}
	return l
}

// strokeLook is solid unless a dash is asked for.
func (s Style) strokeLook() look {
	l := s.lineLook()
	l.dash = s.dash(0)
	return l
}

func (s Style) ruleLook() look {
	return look{pen: rulePen, paint: paint{color: s.Color}, dash: s.dash(max(1, s.Color.cue())), faint: s.Faint}
}

func (s Style) dotLook() look { return look{pen: dotPen, paint: paint{color: s.Color}, faint: s.Faint} }

// place returns a point's position, which may lie outside the plot.
func (p *plot) place(x, y float64) (point, bool) {
	if !p.x.places(x) || !p.y.places(y) {
		return point{}, false
	}
	return point{p.x.at(x), p.y.at(y)}, true
}

// placeOriented is place for a position and a length.
func (p *plot) placeOriented(position, length float64, horizontal bool) (point, bool) {
	if horizontal {
		return p.place(length, position)
	}
	return p.place(position, length)
}

func (p *plot) stroke(l look, line ...point) { p.add(shape{look: l, paths: p.cutLine(line)}) }

// dot draws row's point, in the gradient's colour if there are values.
func (p *plot) dot(s Style, values []float64, row int, at point, radius float64, hint string) {
	l := s.dotLook()
	if values != nil {
		l.pen, l.paint = shadedPen, p.shading.paint(values[row])
	}
	if p.contains(at) {
		p.marker(l, s.Color.cue(), at, radius, hint)
	}
}

func positions(line []vertex) []point {
	points := make([]point, len(line))
	for i, v := range line {
		points[i] = v.point
	}
	return points
}

func (m Line) draw(p *plot) {
	line := thinned(len(m.X), p.grain, func(row int) (point, bool) { return p.place(m.X[row], m.Y[row]) })
	pieces := unbroken(line)
	for _, piece := range pieces {
		if m.Values == nil {
			p.stroke(m.lineLook(), positions(piece)...)
			continue
		}
		// Each stretch of one colour is a path, which reaches the first point of the next.
		l := m.strokeLook()
		if p.medium == page && l.dash == 0 && !l.faint {
			p.stroke(look{pen: casingPen, paint: ink}, positions(piece)...) // or the dark end is lost on a dark page
		}
		for start, end := 0, 1; end < len(piece); end++ {
			l.paint = p.shading.paint(m.Values[piece[start].row])
			if end == len(piece)-1 || p.shading.paint(m.Values[piece[end].row]) != l.paint {
				p.stroke(l, positions(piece[start:end+1])...)
				start = end
			}
		}
	}
	for _, piece := range pieces {
		radius := dotRadius
		if len(line) > fewDots {
			radius = dotRadius / 2
		}
		switch {
		case m.Dots && len(line) <= fewDots:
		case !slices.ContainsFunc(piece, func(v vertex) bool { return math.Hypot(v.x-piece[0].x, v.y-piece[0].y) > 1 }):
			piece = piece[:1] // too short to be seen as a line
		default:
			continue
		}
		for _, v := range piece {
			p.dot(m.Style, m.Values, v.row, v.point, radius, "")
		}
	}
}

func (m Points) draw(p *plot) {
	radius := dotRadius
	if len(m.X) > 200 {
		radius = 2
	}
	mesh := math.Sqrt(p.grain) * 2
	if len(m.X) > 10*crowd {
		mesh *= 1.4
	}
	distinct := newSieve(len(m.X), mesh)
	for row, x := range m.X {
		at, ok := p.place(x, m.Y[row])
		if !ok || !p.contains(at) || !distinct.keeps(at, at) {
			continue
		}
		hint := ""
		if m.Names != nil && distinct == nil {
			hint = m.Names[row]
		}
		p.dot(m.Style, m.Values, row, at, radius, hint)
	}
}

func (m Intervals) draw(p *plot) {
	distinct := newSieve(len(m.At), p.grain)
	for row := range m.Low {
		low, hasLow := p.placeOriented(m.At[row], m.Low[row], m.Horizontal)
		high, hasHigh := p.placeOriented(m.At[row], m.High[row], m.Horizontal)
		from, to, seen := p.cut(low, high)
		if !hasLow || !hasHigh || !seen || !distinct.keeps(from, to) {
			continue
		}
		p.path(m.strokeLook(), from, to)
		for _, end := range []point{low, high} {
			switch {
			case !p.contains(end) || distinct != nil:
			case m.Horizontal:
				p.path(m.strokeLook(), point{end.x, end.y - 2.5}, point{end.x, end.y + 2.5})
			default:
				p.path(m.strokeLook(), point{end.x - 2.5, end.y}, point{end.x + 2.5, end.y})
			}
		}
	}
	switch {
	case m.Mid == nil:
	case m.Horizontal:
		Points{Style: m.Style, X: m.Mid, Y: m.At}.draw(p)
	default:
		Points{Style: m.Style, X: m.At, Y: m.Mid}.draw(p)
	}
}

func (m Segments) draw(p *plot) {
	l := m.strokeLook()
	if len(m.X0) > 100 {
		l.pen = hairPen
	}
	distinct := newSieve(len(m.X0), p.grain)
	for row := range m.X0 {
		from, hasStart := p.place(m.X0[row], m.Y0[row])
		to, hasEnd := p.place(m.X1[row], m.Y1[row])
		if from, to, seen := p.cut(from, to); hasStart && hasEnd && seen && distinct.keeps(from, to) {
			p.path(l, from, to)
		}
	}
}

func (m Rule) draw(p *plot) {
	switch {
	case m.Vertical && p.x.places(m.At):
		p.stroke(m.ruleLook(), point{p.x.at(m.At), p.bottom}, point{p.x.at(m.At), p.top})
	case !m.Vertical && p.y.places(m.At):
		p.stroke(m.ruleLook(), point{p.left, p.y.at(m.At)}, point{p.right, p.y.at(m.At)})
	}
}

func (m Diagonal) draw(p *plot) {
	along, pieces := &p.x, 1
	if p.x.log != p.y.log {
		pieces = 100 // it is a curve
		if p.y.log {
			along = &p.y
		}
	}
	var line []point
	for i := range pieces + 1 {
		t := float64(i) / float64(pieces)
		v := (1-t)*along.lo + t*along.hi
		if along.log {
			v = max(math.SmallestNonzeroFloat64, min(math.MaxFloat64, math.Pow(10, v)))
		}
		if at, ok := p.place(v, v); ok {
			line = append(line, at)
		}
	}
	p.stroke(m.ruleLook(), line...)
}

func (m Labels) draw(p *plot) {
	for row, text := range m.Text {
		at, ok := p.place(m.X[row], m.Y[row])
		lines := wrap(p.legible(text), smallSize, nameWidth, 1)
		if !ok || !p.contains(at) || len(lines) == 0 {
			continue
		}
		b := p.roomBeside(at, smallWidth(lines[0]))
		p.written = append(p.written, b)
		p.write(small(b.left, b.bottom-2, atStart), lines...)
	}
}

// roomBeside finds a place for a label next to a point: in the plot and clear of other labels, if it can.
func (p *plot) roomBeside(at point, width float64) box {
	var best box
	least := math.MaxInt
	for _, top := range []float64{at.y - smallSize - 2, at.y + 2} {
		for _, left := range []float64{at.x + 4, at.x - 4 - width} {
			left = inside(left+width/2, width) - width/2
			b := box{left, top, left + width, top + smallSize}
			faults := 0
			if !p.contains(point{b.left, b.top}) || !p.contains(point{b.right, b.bottom}) {
				faults = 1000
			}
			for _, other := range p.written[max(0, len(p.written)-200):] {
				if b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom {
					faults++
				}
			}
			if faults < least {
				best, least = b, faults
			}
		}
	}
	return best
}
