package figure

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	sampleWidth = 22
	mostEntries = 30
	columnGap   = 14
)

// legend returns the panel with an entry for each label, in as few rows as fit the figure.
// If there is room it starts at left, the edge of the data.
func (f Figure) legend(all []series, m medium, left vg.Length) panel {
	var labels []string
	samples := map[string][]plot.Thumbnailer{}
	for i, s := range all {
		label := strings.TrimSpace(oneLine(s.Label))
		if label != "" && samples[label] == nil {
			labels = append(labels, label)
		}
		if len(samples[label]) < 3 {
			samples[label] = append(samples[label], sample{f.Marks[i], m})
		}
	}
	if len(labels) > mostEntries+1 {
		labels = append(labels[:mostEntries], fmt.Sprintf("and %d more", len(labels)-mostEntries))
	}

	// A plot.Legend is one column, so several stand side by side.
	blank := plot.Legend{Top: true, Left: true, Padding: 2, ThumbnailWidth: sampleWidth + 5}
	blank.TextStyle = m.text(smallSize, figureWidth-2*edge-blank.ThumbnailWidth, 3)
	blank.TextStyle.XAlign, blank.TextStyle.YAlign = draw.XLeft, draw.YBottom
	blank.YPosition = draw.PosBottom
	var columns []plot.Legend
	var width, height vg.Length
	for rows := 1; rows <= len(labels) && (rows == 1 || width > figureWidth-2*edge); rows++ {
		columns, width, height = nil, -columnGap, 0
		for chunk := range slices.Chunk(labels, rows) {
			column := blank
			column.XOffs = width + columnGap
			for _, label := range chunk {
				column.Add(label, samples[label]...)
			}
			size := column.Rectangle(draw.Canvas{}).Size()
			columns = append(columns, column)
			width = column.XOffs + size.X
			height = max(height, size.Y)
		}
	}
	return panel{height, func(c draw.Canvas) {
		if left+width+columnGap <= c.Max.X {
			c.Min.X = left
		}
		for _, column := range columns {
			column.Draw(c)
		}
	}}
}

// sample is a mark as the legend shows it.
type sample struct {
	mark   Mark
	medium medium
}

// Thumbnail implements plot.Thumbnailer.
func (s sample) Thumbnail(c *draw.Canvas) {
	middle := vg.Point{X: c.Min.X + sampleWidth/2, Y: c.Center().Y}
	across := []vg.Point{{X: c.Min.X, Y: middle.Y}, {X: c.Min.X + sampleWidth, Y: middle.Y}}
	box := corners(c.Min.X, middle.Y-4.5, c.Min.X+sampleWidth, middle.Y+4.5)
	a := &area{Canvas: *c, medium: s.medium}
	dot := func(style Style) { a.marker(style.look(dotPen, 0), style.Color.variant(), middle, dotRadius) }
	switch m := s.mark.(type) {
	case Line:
		a.stroke(m.lineLook(), across...)
		if m.Dots || len(m.X) == 1 {
			dot(m.Style)
		}
	case Points:
		dot(m.Style)
	case Intervals:
		a.stroke(m.look(linePen, 0), across...)
		if m.Mid != nil {
			dot(m.Style)
		}
	case Segments:
		a.stroke(m.look(linePen, 0), across...)
	case Rule:
		a.stroke(m.ruleLook(), across...)
	case Diagonal:
		a.stroke(m.ruleLook(), across...)
	case Band:
		a.fill(m.areaLook(bandPen), box)
	case Bars:
		a.fill(m.areaLook(barPen), box)
	case Histogram:
		m.steps(a, append(box, box[0]))
	case Polygons:
		a.fill(m.areaLook(regionPen), box)
	}
}
