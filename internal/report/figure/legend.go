package figure

import (
	"fmt"
	"image"
)

const (
	sampleWidth = 22.0
	mostEntries = 30
)

// legend draws an entry for each label, in rows across the top, from left if the entries allow.
func (d *drawing) legend(f Figure, all []series, left float64) {
	var labels []string
	marks := map[string][]Mark{}
	for i, s := range all {
		if s.Label == "" {
			continue
		}
		if marks[s.Label] == nil {
			labels = append(labels, s.Label)
		}
		marks[s.Label] = append(marks[s.Label], f.Marks[i])
	}
	if len(labels) == 0 {
		return
	}
	longest := widest(mapped(labels, d.legible), smallSize)
	if left > figureWidth/4 || left+sampleWidth+5+longest > figureWidth-edge {
		left = edge
	}
	x, depth := left, 0.0
	for i, label := range labels[:min(len(labels), mostEntries+1)] {
		samples := marks[label]
		if i == mostEntries && len(labels) > i+1 {
			label, samples = fmt.Sprintf("and %d more", len(labels)-i), nil
		}
		lines := wrap(d.legible(label), smallSize, figureWidth-2*edge-sampleWidth-5, 3)
		width := sampleWidth + 5 + widest(lines, smallSize)
		if x > left && x+width > figureWidth-edge {
			x, d.height, depth = left, d.height+depth, 0
		}
		middle := d.height + lineHeight/2
		for _, mark := range samples[:min(len(samples), 3)] {
			d.sample(mark, box{x, middle - 4.5, x + sampleWidth, middle + 4.5})
		}
		d.write(small(x+sampleWidth+5, centred(middle, 1), atStart), lines...)
		x, depth = x+width+14, max(depth, lineHeight*float64(len(lines))+2)
	}
	d.height += depth
}

// sample draws a little of a mark.
func (d *drawing) sample(mark Mark, b box) {
	middle := point{(b.left + b.right) / 2, (b.top + b.bottom) / 2}
	across := []point{{b.left, middle.y}, {b.right, middle.y}}
	switch m := mark.(type) {
	case Line:
		d.path(shadedAs(m.lineLook(), m.Values), across...)
		if m.Dots || len(m.X) == 1 {
			d.marker(shadedAs(m.dotLook(), m.Values), m.Color.cue(), middle, dotRadius, "")
		}
	case Points:
		d.marker(shadedAs(m.dotLook(), m.Values), m.Color.cue(), middle, dotRadius, "")
	case Intervals:
		d.path(m.strokeLook(), across...)
		if m.Mid != nil {
			d.marker(m.dotLook(), m.Color.cue(), middle, dotRadius, "")
		}
	case Segments:
		d.path(m.strokeLook(), across...)
	case Rule:
		d.path(m.ruleLook(), across...)
	case Diagonal:
		d.path(m.ruleLook(), across...)
	case Band:
		d.path(m.areaLook(bandPen), b.corners()...)
	case Bars:
		d.path(m.areaLook(barPen), b.corners()...)
	case Histogram:
		d.path(m.areaLook(binPen), b.corners()...)
		d.path(m.outlineLook(), append(b.corners(), point{b.left, b.top})...)
	case Polygons:
		d.path(m.areaLook(regionPen), b.corners()...)
	}
}

// shadedAs makes a sample neutral if the gradient colours its mark.
func shadedAs(l look, values []float64) look {
	if values != nil {
		l.paint = paint{color: Muted}
	}
	return l
}

// gradientBar draws the colour scale below what is there.
func (p *plot) gradientBar() {
	width, middle := 240.0, (p.left+p.right)/2
	middle = inside(middle, width+40)
	bar := box{middle - width/2, p.drawing.height + 7, middle + width/2, p.drawing.height + 16}
	strip := image.NewNRGBA(image.Rect(0, 0, 2*levels, 1))
	for i := range 2 * levels {
		strip.SetNRGBA(i, 0, blend(p.shading.stops, float64((i+1)/2)/levels).opaque())
	}
	p.items = append(p.items, picture{bar, strip})

	s := p.shading.scale
	s.from, s.to = bar.left, bar.right
	g := p.figure.Gradient
	ticks := s.spacedTicks(Axis{Percent: g.Percent, Integer: g.Integer}, smallWidth)
	for _, t := range ticks {
		x := s.at(t.value)
		p.path(look{pen: axisPen, paint: ink}, point{x, bar.bottom}, point{x, bar.bottom + t.length()})
	}
	for _, t := range ticks {
		p.write(small(inside(s.at(t.value), smallWidth(t.label)), bar.bottom+tickLength+smallSize, atMiddle), t.label)
	}
	p.drawing.height = p.title(g.Label, bar.bottom+tickLength+lineHeight)
}
