package figure

import (
	"math"
	"strings"
)

const (
	edge       = 3.0   // kept clear round the figure
	plotHeight = 220.0 // unless rows or equal units decide it
	tallest    = 330.0 // with equal units
	tickLength = 4.0
	tickRoom   = tickLength + 3 // between the plot and a tick's label
	nameWidth  = 165.0          // the most for a category's name
)

// plot is a drawing with axes.
type plot struct {
	*drawing
	box
	figure  Figure
	x, y    scale
	shading shading
	mark    int   // the index of the one being drawn
	written []box // the places that labels have taken
}

// layOut returns the figure's drawing and full caption.
func (f Figure) layOut(m medium) (*drawing, string, error) {
	s, err := f.survey()
	if err != nil {
		return nil, "", err
	}
	d := &drawing{medium: m, height: edge}
	p := &plot{drawing: d, figure: f, shading: f.Gradient.shading(s)}
	switch {
	case has[Gallery](f):
		f.Marks[0].draw(p)
	case s.spans[alongX].empty() || s.spans[alongY].empty():
		d.write(writing{at: point{figureWidth / 2, 36}, size: textSize, anchor: atMiddle, paint: paint{color: Muted}}, "nothing to draw")
		d.height = 60
	default:
		p.x, p.y = f.scales(s)
		p.chart(s.series)
		if !s.spans[alongGradient].empty() && !f.Gradient.NoBar {
			p.gradientBar()
		}
	}
	d.height = math.Ceil(d.height + edge)
	return d, s.caption(f.Caption), nil
}

// chart draws the legend, the axes and the marks.
func (p *plot) chart(all []series) {
	f := p.figure
	height, aspect := p.proportions()
	rows := p.rowLabels(&height, aspect > 0 || has[Cells](f))
	title := wrap(p.legible(f.Y.Label), textSize, max(height, 90), 3)

	p.box = box{left: edge + lineHeight*float64(len(title)) + 4 + rows.width + tickRoom, right: figureWidth - 12}
	if aspect > 0 {
		width := min(p.width(), tallest/aspect)
		p.left += (p.width() - width) / 2
		p.right, height = p.left+width, aspect*width
	}
	p.legend(f, all, p.left)
	overhang := max(0, widest(title, textSize)-height) / 2
	p.top = p.drawing.height + max(6, overhang)
	p.bottom = p.top + height
	p.x.from, p.x.to = p.left, p.right
	p.y.from, p.y.to = p.bottom, p.top
	if len(f.Y.Categories) > 0 {
		p.y.from, p.y.to = p.top, p.bottom
	}
	columns := p.columnLabels()

	if !f.filled() {
		p.grid(columns.ticks, rows.ticks)
	}
	for i, mark := range f.Marks {
		p.mark = i
		mark.draw(p)
	}
	p.frame(columns.ticks, rows.ticks)
	p.writeRows(rows)
	p.write(writing{
		at:   point{p.left - tickRoom - rows.width - 7 - lineHeight*float64(len(title)-1), (p.top + p.bottom) / 2},
		size: textSize, anchor: atMiddle, upright: true, paint: ink,
	}, title...)
	below := p.writeColumns(columns)
	p.drawing.height = max(p.title(f.X.Label, below), p.bottom+overhang)
}

// title writes a label under the middle of the plot, and returns where it ends.
func (p *plot) title(label string, top float64) float64 {
	lines := wrap(p.legible(label), textSize, figureWidth-2*edge, 3)
	if len(lines) == 0 {
		return top
	}
	middle := inside((p.left+p.right)/2, widest(lines, textSize))
	p.write(writing{at: point{middle, top + lineHeight}, size: textSize, anchor: atMiddle, paint: ink}, lines...)
	return top + lineHeight*float64(len(lines)) + 3
}

// inside moves the middle of a text so that all of it lies in the figure.
func inside(middle, width float64) float64 {
	return max(width/2+1, min(figureWidth-width/2-1, middle))
}

// proportions returns the plot's height. With equal units that is an estimate, and the ratio of
// height to width comes too.
func (p *plot) proportions() (height, aspect float64) {
	f := p.figure
	if !f.EqualUnits || p.x.log != p.y.log {
		return plotHeight, 0
	}
	if f.filled() {
		aspect = equalise(&p.x, &p.y, 0.2, 2)
	} else {
		aspect = equalise(&p.x, &p.y, 0.6, 1)
	}
	return min(tallest, aspect*320), aspect
}

// labelled is an axis's ticks, with the lines of each label.
type labelled struct {
	ticks   []tick
	lines   [][]string
	width   float64
	upright bool
}

func (l *labelled) add(t tick, lines ...string) {
	l.ticks, l.lines = append(l.ticks, t), append(l.lines, lines)
	l.width = max(l.width, widest(lines, smallSize))
}

// names labels every stride-th category.
func (p *plot) names(categories []string, stride int, room float64, lines int) labelled {
	var l labelled
	for i := 0; i < len(categories); i += stride {
		name := p.legible(categories[i])
		l.add(tick{float64(i), name + " "}, wrap(name, smallSize, room, lines)...) // the space keeps an empty name major
	}
	return l
}

// rowLabels labels the Y axis, and sets the height that its categories need. Compact rows may
// get less than a line each, and then only some are named.
func (p *plot) rowLabels(height *float64, compact bool) labelled {
	axis := p.figure.Y
	var l labelled
	n := float64(len(axis.Categories))
	switch {
	case axis.NoTicks:
	case n == 0:
		for _, t := range p.y.ticks(axis, max(2, min(7, int(*height/30)))) {
			l.add(t, t.label)
		}
	case compact && (p.figure.EqualUnits || n > 60 && len(p.figure.X.Categories) > 60):
		if !p.figure.EqualUnits {
			*height = tallest
		}
		l = p.names(axis.Categories, int(math.Ceil(n*lineHeight / *height)), 0.6*nameWidth, 1)
	default:
		l = p.names(axis.Categories, 1, nameWidth, 2)
		row := 19.0
		for _, lines := range l.lines {
			row = max(row, lineHeight*float64(len(lines))+3)
		}
		*height = n * max(row, min(30, plotHeight/n))
	}
	return l
}

// columnLabels labels the X axis. Names that do not fit side by side stand upright.
func (p *plot) columnLabels() labelled {
	axis := p.figure.X
	var l labelled
	if axis.NoTicks {
		return l
	}
	if len(axis.Categories) == 0 {
		for _, t := range p.x.spacedTicks(axis, smallWidth) {
			l.add(t, t.label)
		}
		return l
	}
	room := p.x.at(1) - p.x.at(0)
	if l = p.names(axis.Categories, 1, nameWidth, 1); l.width <= room-2 {
		return l
	}
	if l.width <= 2*smallSize && room < lineHeight {
		return p.names(axis.Categories, int(math.Ceil((l.width+6)/room)), nameWidth, 1)
	}
	if room > 50 && l.width < 1.6*room {
		return p.names(axis.Categories, 1, room-4, 3)
	}
	l = p.names(axis.Categories, int(math.Ceil(lineHeight/room)), 0.7*nameWidth, max(1, min(2, int(room/(lineHeight+2)))))
	l.upright = true
	return l
}

// hint returns a tick's whole name if its label is cut short.
func (l labelled) hint(i int) string {
	if strings.Contains(strings.Join(l.lines[i], ""), "…") {
		return strings.TrimSpace(l.ticks[i].label)
	}
	return ""
}

func (p *plot) writeRows(l labelled) {
	for i, t := range l.ticks {
		w := small(p.left-tickRoom, centred(p.y.at(t.value), len(l.lines[i])), atEnd)
		w.hint = l.hint(i)
		p.write(w, l.lines[i]...)
	}
}

// writeColumns returns where the labels end.
func (p *plot) writeColumns(l labelled) float64 {
	end := p.bottom + tickLength
	for i, t := range l.ticks {
		x, lines := p.x.at(t.value), l.lines[i]
		w := small(inside(x, widest(lines, smallSize)), p.bottom+tickLength+smallSize+1, atMiddle)
		depth := lineHeight * float64(len(lines))
		if l.upright {
			w = small(centred(x, len(lines)), p.bottom+tickRoom, atEnd)
			w.upright, depth = true, l.width+2
		}
		w.hint = l.hint(i)
		p.write(w, lines...)
		end = max(end, p.bottom+tickLength+depth+2)
	}
	return end
}

func (p *plot) grid(columns, rows []tick) {
	l := look{pen: gridPen, paint: ink}
	for _, t := range columns {
		if x := p.x.at(t.value); t.label != "" && len(p.figure.X.Categories) == 0 {
			p.path(l, point{x, p.top}, point{x, p.bottom})
		}
	}
	for _, t := range rows {
		if y := p.y.at(t.value); t.label != "" {
			p.path(l, point{p.left, y}, point{p.right, y})
		}
	}
}

func (t tick) length() float64 {
	if t.label == "" {
		return tickLength / 2
	}
	return tickLength
}

func (p *plot) frame(columns, rows []tick) {
	l := look{pen: axisPen, paint: ink}
	p.path(l, point{p.left, p.top}, point{p.left, p.bottom}, point{p.right, p.bottom})
	for _, t := range columns {
		x := p.x.at(t.value)
		p.path(l, point{x, p.bottom}, point{x, p.bottom + t.length()})
	}
	for _, t := range rows {
		y := p.y.at(t.value)
		p.path(l, point{p.left, y}, point{p.left - t.length(), y})
	}
}
