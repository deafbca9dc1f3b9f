package figure

import (
	"image"
	"math"
	"slices"
	"strings"
)

const (
	widestBar = 44.0
	leastSize = 6.0 // to which a cell's text may shrink
	manyCells = 900 // more are drawn as an image
)

func (s Style) areaLook(with *pen) look {
	return look{pen: with, paint: paint{color: s.Color}, faint: s.Faint || s.Color.pale()}
}

func (s Style) outlineLook() look {
	l := s.lineLook()
	l.pen = rulePen
	return l
}

// fill draws a polygon clockwise, so that where two of one shape overlap they leave no hole.
func (p *plot) fill(l look, corners []point) {
	corners = p.cutArea(corners)
	area := 0.0
	for i, to := range corners {
		from := corners[(i+len(corners)-1)%len(corners)]
		area += from.x*to.y - to.x*from.y
	}
	if area < 0 {
		slices.Reverse(corners)
	}
	p.path(l, corners...)
}

// strip is a band's reach within one pixel column.
type strip struct{ x, top, bottom float64 }

func (m Band) draw(p *plot) {
	var strips []strip
	finish := func() {
		if len(strips) == 1 { // alone, it would have no width
			s := strips[0]
			strips = []strip{{s.x - 2, s.top, s.bottom}, {s.x + 2, s.top, s.bottom}}
		}
		outline := make([]point, 2*len(strips))
		for i, s := range strips {
			outline[i], outline[len(outline)-1-i] = point{s.x, s.top}, point{s.x, s.bottom}
		}
		p.fill(m.areaLook(bandPen), outline)
		strips = nil
	}
	gap := false
	for row, x := range m.X {
		low, hasLow := p.place(x, m.Low[row])
		high, hasHigh := p.place(x, m.High[row])
		if !hasLow || !hasHigh {
			gap = true
			continue
		}
		s := strip{low.x, min(low.y, high.y), max(low.y, high.y)}
		switch last := len(strips) - 1; {
		case last >= 0 && math.Abs(s.x-strips[last].x) < p.grain:
			strips[last].top, strips[last].bottom = min(strips[last].top, s.top), max(strips[last].bottom, s.bottom)
		case gap:
			finish()
			fallthrough
		default:
			strips = append(strips, s)
		}
		gap = false
	}
	finish()
}

func (m Bars) draw(p *plot) {
	along, _ := oriented(m.Horizontal)
	across, length := &p.x, &p.y
	if m.Horizontal {
		across, length = length, across
	}
	spacing := p.figure.spacing(along, across)
	if len([]Axis{p.figure.X, p.figure.Y}[along].Categories) > 0 {
		spacing = 1
	}
	room := 0.8 * min(1, spacing/2/across.halfWidth()) * across.length()

	// How many bars share each position, and how many of them come before this one.
	sharing, before := map[float64]float64{}, map[float64]float64{}
	for i, mark := range p.figure.Marks {
		if other, is := mark.(Bars); is && other.Horizontal == m.Horizontal {
			for _, at := range slices.Compact(slices.Sorted(slices.Values(other.At))) {
				if sharing[at]++; i < p.mark {
					before[at]++
				}
			}
		}
	}
	distinct := newSieve(len(m.At), p.grain)
	for row, at := range m.At {
		if across.judge(at) != shown || !length.places(m.Length[row]) {
			continue
		}
		width := max(0.5, min(widestBar, room/sharing[at]))
		side := across.at(at) + (before[at]-sharing[at]/2)*width
		base, tip := length.base(), length.at(m.Length[row])
		b := box{side, tip, side + width, base}
		if m.Horizontal {
			b = box{base, side, tip, side + width}
		}
		if corners := p.cutArea(b.corners()); len(corners) > 2 && distinct.keeps(corners[0], corners[2]) {
			p.fill(m.areaLook(barPen), corners)
		}
	}
}

func (m Histogram) draw(p *plot) {
	base := p.y.base()
	steps := thinned(2*len(m.Counts), p.grain, func(corner int) (point, bool) {
		bin := corner / 2
		if !p.x.places(m.Edges[bin]) || !p.x.places(m.Edges[bin+1]) {
			return point{}, false
		}
		if m.Counts[bin] == 0 {
			return point{p.x.at(m.Edges[bin+corner%2]), base}, true
		}
		return p.place(m.Edges[bin+corner%2], m.Counts[bin])
	})
	for _, piece := range unbroken(steps) {
		outline := slices.Concat([]point{{piece[0].x, base}}, positions(piece), []point{{piece[len(piece)-1].x, base}})
		p.fill(m.areaLook(binPen), slices.Clone(outline))
		p.stroke(m.outlineLook(), outline...)
	}
}

// draw leaves out a shape that has a corner with no place.
func (m Polygons) draw(p *plot) {
	for i, xs := range m.X {
		corners := make([]point, 0, len(xs))
		for j, x := range xs {
			if at, ok := p.place(x, m.Y[i][j]); ok {
				corners = append(corners, at)
			}
		}
		style := m.Style
		if m.Colors != nil {
			style.Color = m.Colors[i]
		}
		l := style.areaLook(regionPen)
		if m.Values != nil {
			l = look{pen: shadedPen, paint: p.shading.paint(m.Values[i]), faint: m.Faint}
		}
		if len(corners) == len(xs) {
			p.fill(l, corners)
		}
	}
}

// picture stretches an image whose first row lies at y0 and whose first column lies at x0.
func (p *plot) picture(source image.Image, x0, y0, x1, y1 float64) {
	b := box{p.x.at(x0), p.y.at(y0), p.x.at(x1), p.y.at(y1)}
	if b.top > b.bottom {
		b.top, b.bottom = b.bottom, b.top
		bounds := source.Bounds()
		flipped := image.NewNRGBA(bounds)
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			for x := bounds.Min.X; x < bounds.Max.X; x++ {
				flipped.Set(x, bounds.Min.Y+bounds.Max.Y-1-y, source.At(x, y))
			}
		}
		source = flipped
	}
	p.items = append(p.items, picture{b, source})
}

func (m Raster) draw(p *plot) { p.picture(m.Image, m.X0, m.Y1, m.X1, m.Y0) }

func (m Cells) draw(p *plot) {
	if len(m.Values) == 0 || len(m.Values[0]) == 0 {
		return
	}
	rows, columns := len(m.Values), len(m.Values[0])
	width, height := p.x.at(1)-p.x.at(0), math.Abs(p.y.at(1)-p.y.at(0))
	asImage := rows*columns > manyCells
	pixels := image.NewNRGBA(image.Rect(0, 0, columns, rows))
	var texts []writing
	for r, row := range m.Values {
		for c, v := range row {
			x, y := p.x.at(float64(c)), p.y.at(float64(r))
			w := small(x, centred(y, 1), atMiddle)
			if p.shading.places(v) {
				colour := p.shading.paint(v)
				w.paint = fixed(legibleOn(colour.rgb))
				pixels.SetNRGBA(c, r, colour.rgb.opaque())
				if dx, dy := 0.5*width-0.4, 0.5*height-0.4; !asImage {
					p.path(look{pen: cellPen, paint: colour}, box{x - dx, y - dy, x + dx, y + dy}.corners()...)
				}
			}
			if m.Text != nil {
				w.text = p.legible(m.Text[r][c])
				if w.size = min(smallSize, height-1, (width-1.5)/textWidth(w.text, 1)); w.size >= leastSize {
					w.at.y = y + (w.at.y-y)*w.size/smallSize
					texts = append(texts, w)
				}
			}
		}
	}
	if asImage {
		p.picture(pixels, -0.5, -0.5, float64(columns)-0.5, float64(rows)-0.5)
	}
	for _, w := range texts {
		p.write(w, w.text)
	}
}

func (m Gallery) draw(p *plot) {
	const gap = 14.0
	labels := make([][]string, len(m.Images))
	wanted := 52.0
	for i, label := range m.Labels {
		for line := range strings.SplitSeq(label, "\n") {
			labels[i] = append(labels[i], p.legible(line))
		}
		wanted = max(wanted, min(98, widest(labels[i], smallSize)))
	}
	columns := int((figureWidth - 2*edge + gap) / (wanted + gap))
	width := (figureWidth-2*edge+gap)/float64(columns) - gap
	side := min(width, 72)
	for start := 0; start < len(m.Images); start += columns {
		top, depth := p.drawing.height, 0
		for i := start; i < min(start+columns, len(m.Images)); i++ {
			middle := edge + float64(i-start)*(width+gap) + width/2
			size := m.Images[i].Bounds().Size()
			zoom := side / float64(max(size.X, size.Y))
			w, h := zoom*float64(size.X), zoom*float64(size.Y)
			p.items = append(p.items, picture{box{middle - w/2, top + side - h, middle + w/2, top + side}, m.Images[i]})
			var lines []string
			for _, line := range labels[i] {
				lines = append(lines, wrap(line, smallSize, width, 2)...)
			}
			p.write(small(middle, top+side+smallSize+1, atMiddle), lines...)
			depth = max(depth, len(lines))
		}
		p.drawing.height += side + lineHeight*float64(depth) + gap
	}
}
