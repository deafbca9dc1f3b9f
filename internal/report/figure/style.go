package figure

import (
	"fmt"
	"html/template"
	"image/color"
	"strings"
)

// CSS is the style sheet that a page with inline figures includes once. Text and axes take the
// page's colour, and the palette follows prefers-color-scheme on a screen.
//
// A script draws charts that match with these classes, inside <svg class="fig" viewBox="0 0 420 280">:
//
//	f-grid f-axis        the lines behind the plot; its edges and ticks
//	f-line f-hair f-rule a series, a thin one, and a reference line
//	f-dot f-band f-bar   filled shapes: a point of radius 3, the shade round a line, a bar
//	f-shaded             a point whose colour is its attribute color="#rrggbb", from Viridis
//	f-c0 … f-c6 f-muted  a colour of the palette
//	f-d1 … f-d6          the dash that goes with that colour
//	f-faint              translucent
//	f-small f-mid f-end  for <text>: the size of ticks, and the anchor
var CSS = template.CSS(styleSheet())

// The palette is Okabe and Ito's without its yellow, which is too pale for a line on white.
var (
	lightPalette = [PaletteSize]rgb{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333}
	darkPalette  = [PaletteSize]rgb{0x3d9be0, 0xf0782a, 0x1fbf92, 0xdd8fbb, 0xf0c440, 0xa5dcff, 0xdddddd}
)

const (
	black rgb = 0x000000
	white rgb = 0xffffff
	grey  rgb = 0x858585 // legible on light and dark alike

	faintOpacity = 0.4
	fontFamily   = `Arial,Helvetica,'Liberation Sans',sans-serif` // all of the same widths
	textSize     = 12.0
	smallSize    = 11.0
)

// rgb is 0xRRGGBB.
type rgb uint32

func (c rgb) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

func (c rgb) opaque() color.NRGBA {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 255}
}

// paint is a colour that follows the page's theme, or a fixed one.
type paint struct {
	color Color
	fixed bool
	rgb   rgb
}

var ink = paint{color: Ink}

func fixed(c rgb) paint { return paint{fixed: true, rgb: c} }

// onPaper returns the colour on a white ground.
func (p paint) onPaper() rgb {
	switch {
	case p.fixed:
		return p.rgb
	case p.color == Ink:
		return black
	case p.color < 0:
		return grey
	}
	return lightPalette[p.color%PaletteSize]
}

// pen is a way to fill or stroke, and a class in CSS.
type pen struct {
	class        string
	fill, stroke float64 // opacities
	width        float64
	outlined     bool // the stroke is grey, whatever the fill
}

var (
	gridPen   = &pen{class: "f-grid", stroke: 0.13, width: 0.6}
	axisPen   = &pen{class: "f-axis", stroke: 0.6, width: 0.8}
	linePen   = &pen{class: "f-line", stroke: 1, width: 1.6}
	hairPen   = &pen{class: "f-hair", stroke: 1, width: 0.8}
	casingPen = &pen{class: "f-casing", stroke: 0.6, width: 2.6, outlined: true}
	rulePen   = &pen{class: "f-rule", stroke: 1, width: 1}
	dotPen    = &pen{class: "f-dot", fill: 0.85}
	shadedPen = &pen{class: "f-shaded", fill: 1, stroke: 0.8, width: 0.4, outlined: true}
	bandPen   = &pen{class: "f-band", fill: 0.2}
	barPen    = &pen{class: "f-bar", fill: 0.9}
	binPen    = &pen{class: "f-bin", fill: 0.4}
	regionPen = &pen{class: "f-region", fill: 0.6, stroke: 0.8, width: 0.3, outlined: true}
	cellPen   = &pen{class: "f-cell", fill: 1}

	pens = []*pen{gridPen, axisPen, linePen, hairPen, casingPen, rulePen, dotPen, shadedPen, bandPen, barPen, binPen, regionPen, cellPen}
)

// dashes holds the lengths drawn and skipped, in the order of Solid, Dashed, Dotted and DashDot.
// Round caps lengthen each stroke by the line's width.
var dashes = [][]float64{nil, {5, 3.5}, {0.5, 3}, {6, 3, 0.5, 3}, {11, 4}, {5, 3, 0.5, 3, 0.5, 3}, {2, 4.5}}

// cue numbers a colour's dash and shape. It shifts each time that the palette comes round.
func (c Color) cue() int {
	if c < 0 {
		return 0
	}
	return int(c%PaletteSize+c/PaletteSize) % PaletteSize
}

// pale tells the areas of every other round of the palette from those of the one before.
func (c Color) pale() bool { return c/PaletteSize%2 == 1 }

// dash returns an index into dashes.
func (s Style) dash(otherwise int) int {
	if s.Dash < Solid || s.Dash > DashDot {
		return otherwise
	}
	return int(s.Dash - Solid)
}

// properties lists a pen's SVG properties as names and values.
func (p *pen) properties(colour string) [][2]string {
	list := [][2]string{{"fill", "none"}}
	if p.fill > 0 {
		list = [][2]string{{"fill", colour}, {"fill-opacity", fmt.Sprint(p.fill)}}
	}
	if p.outlined {
		colour = grey.String()
	}
	if p.stroke > 0 {
		list = append(list, [][2]string{{"stroke", colour}, {"stroke-opacity", fmt.Sprint(p.stroke)}, {"stroke-width", fmt.Sprint(p.width)}}...)
	}
	return list
}

func dashArray(dash int) string { return strings.Trim(fmt.Sprint(dashes[dash]), "[]") }

func styleSheet() string {
	var css strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&css, format+"\n", args...) }
	add(".fig{display:block;width:100%%;height:auto;overflow:visible;font:%vpx %s;stroke-linecap:round;stroke-linejoin:round;print-color-adjust:exact}", textSize, fontFamily)
	add(".fig text{fill:currentColor}.fig image{image-rendering:pixelated}")
	add(".f-small{font-size:%vpx}.f-mid{text-anchor:middle}.f-end{text-anchor:end}.f-faint{opacity:%v}.f-muted{color:%v}", smallSize, faintOpacity, grey)
	for _, p := range pens {
		var rules []string
		for _, property := range p.properties("currentColor") {
			rules = append(rules, property[0]+":"+property[1])
		}
		add(".%s{%s}", p.class, strings.Join(rules, ";"))
	}
	for dash := 1; dash < len(dashes); dash++ {
		add(".f-d%d{stroke-dasharray:%s}", dash, dashArray(dash))
	}
	for i, c := range lightPalette {
		add(".f-c%d{color:%v}", i, c)
	}
	add("@media screen and (prefers-color-scheme:dark){")
	for i, c := range darkPalette {
		add(".f-c%d{color:%v}", i, c)
	}
	add("}")
	return css.String()
}

// Colours at equal steps along the two gradients.
var (
	viridis   = []rgb{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	diverging = []rgb{0x1b5e9e, 0x74a9d0, 0xe6e6e6, 0xe8946c, 0xb02a1e}
)

// Viridis returns colours at equal steps along the default gradient, as "#rrggbb", for a script to blend.
func Viridis() []string {
	stops := make([]string, len(viridis))
	for i, c := range viridis {
		stops[i] = c.String()
	}
	return stops
}

// blend returns the colour at t in [0, 1].
func blend(stops []rgb, t float64) rgb {
	t *= float64(len(stops) - 1)
	i := min(int(t), len(stops)-2)
	t -= float64(i)
	var mixed rgb
	for shift := 0; shift < 24; shift += 8 {
		from, to := float64(stops[i]>>shift&255), float64(stops[i+1]>>shift&255)
		mixed |= rgb(from+t*(to-from)+0.5) << shift
	}
	return mixed
}

// legibleOn returns black or white, whichever reads better on c.
func legibleOn(c rgb) rgb {
	if color.GrayModel.Convert(c.opaque()).(color.Gray).Y > 115 {
		return black
	}
	return white
}
