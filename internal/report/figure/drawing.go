package figure

import (
	"image"
	"math"

	scaler "golang.org/x/image/draw"
)

// A figure is laid out once, as a drawing that each format only has to copy. Its unit is a CSS
// pixel, 1/96 inch, and y grows downward. Nothing in it needs clipping.
const (
	figureWidth = 420.0
	lineHeight  = 13.0
)

type point struct{ x, y float64 }

type box struct{ left, top, right, bottom float64 }

func (b box) width() float64 { return b.right - b.left }

func (b box) height() float64 { return b.bottom - b.top }

func (b box) corners() []point {
	return []point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}
}

// medium is what a drawing is for.
type medium struct {
	grain   float64 // the width of a pixel column, to which long series are thinned
	ownFont bool    // there is no other font to fall back on
}

var (
	page  = medium{grain: 1}
	file  = medium{grain: 0.25}
	paper = medium{grain: 0.25, ownFont: true}
)

type drawing struct {
	medium
	height float64
	items  []any // each a *shape, a writing or a picture, from back to front
}

// look is how a shape is filled or stroked.
type look struct {
	pen   *pen
	paint paint
	dash  int
	faint bool
}

func (l look) opacity(of float64) float64 {
	if l.faint {
		return of * faintOpacity
	}
	return of
}

// stroke returns the colour of the shape's line.
func (l look) stroke() rgb {
	if l.pen.outlined {
		return grey
	}
	return l.paint.onPaper()
}

// shape is paths and circles of one look. The paths are closed if the pen fills.
type shape struct {
	look
	paths   [][]point
	circles []point
	radius  float64
	hint    string // shown on hovering
}

// anchor is the share of a text's width that lies before its position.
type anchor float64

const (
	atStart  anchor = 0
	atMiddle anchor = 0.5
	atEnd    anchor = 1
)

// writing is one line of text.
type writing struct {
	text    string
	at      point // on the baseline
	size    float64
	anchor  anchor
	upright bool // reads from the bottom to the top
	paint   paint
	hint    string
}

// eachRun visits the runs with their font size and their offset from at, before any rotation.
func (w writing) eachRun(visit func(text string, size float64, offset point)) {
	x := -float64(w.anchor) * textWidth(w.text, w.size)
	for _, r := range runsOf(w.text) {
		size, rise := r.metrics(w.size)
		visit(r.text, size, point{x, -rise})
		x += r.width(w.size)
	}
}

type picture struct {
	box
	image image.Image
}

// add appends a shape, as part of the one before if they look alike.
func (d *drawing) add(s shape) {
	if len(s.paths)+len(s.circles) == 0 {
		return
	}
	if len(d.items) > 0 && s.hint == "" {
		if last, ok := d.items[len(d.items)-1].(*shape); ok && last.look == s.look && last.radius == s.radius && last.hint == "" {
			last.paths, last.circles = append(last.paths, s.paths...), append(last.circles, s.circles...)
			return
		}
	}
	d.items = append(d.items, &s)
}

func (d *drawing) path(l look, points ...point) {
	if len(points) > 0 {
		d.add(shape{look: l, paths: [][]point{points}})
	}
}

// markers are outlines of about a unit circle's area, by cue. The first is the circle itself.
var markers = [PaletteSize][]point{
	1: {{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}},
	2: {{0, -1.4}, {1.25, 0.8}, {-1.25, 0.8}},
	3: {{0, -1.3}, {1.2, 0}, {0, 1.3}, {-1.2, 0}},
	4: {{0, 1.4}, {-1.25, -0.8}, {1.25, -0.8}},
	5: {{-1.4, 0}, {0.8, -1.25}, {0.8, 1.25}},
	6: {{1.4, 0}, {-0.8, 1.25}, {-0.8, -1.25}},
}

func (d *drawing) marker(l look, cue int, at point, radius float64, hint string) {
	s := shape{look: l, radius: radius, hint: oneLine(hint)}
	if cue == 0 {
		s.circles = []point{at}
	} else {
		outline := make([]point, len(markers[cue]))
		for i, corner := range markers[cue] {
			outline[i] = point{at.x + radius*corner.x, at.y + radius*corner.y}
		}
		s.paths = [][]point{outline}
	}
	d.add(s)
}

// legible returns a user's text as this medium can draw it.
func (d *drawing) legible(text string) string {
	if text = oneLine(text); d.ownFont {
		return spelled(text)
	}
	return text
}

// write adds lines of legible text, the first as w places it and each next one below.
func (d *drawing) write(w writing, lines ...string) {
	for _, w.text = range lines {
		if w.text != "" {
			d.items = append(d.items, w)
		}
		if w.upright {
			w.at.x += lineHeight
		} else {
			w.at.y += lineHeight
		}
	}
}

// small starts a text in the size of ticks.
func small(x, y float64, a anchor) writing {
	return writing{at: point{x, y}, size: smallSize, anchor: a, paint: ink}
}

// centred returns the first baseline of some lines whose middle is at y.
func centred(y float64, lines int) float64 { return y + 3.9 - lineHeight*float64(lines-1)/2 }

// enlarged repeats each pixel of a small image, which a viewer would otherwise blur.
func enlarged(source image.Image) image.Image {
	bounds := source.Bounds()
	times := int(math.Ceil(400 / float64(max(bounds.Dx(), bounds.Dy()))))
	return resampled(source, times*bounds.Dx(), times*bounds.Dy())
}

// resampled returns an 8-bit image of the given size, each pixel taken from the nearest.
func resampled(source image.Image, width, height int) *image.NRGBA {
	out := image.NewNRGBA(image.Rect(0, 0, width, height))
	scaler.NearestNeighbor.Scale(out, out.Bounds(), source, source.Bounds(), scaler.Src, nil)
	return out
}
