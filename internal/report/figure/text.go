package figure

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// In ems: the distance between lines, and that of a baseline from the bottom of its line.
const leading, descent = 1.2, 0.24

// sans is the one font that figures use, at size 1. Package plot has put it in the cache.
var sans = font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, 1)

// text returns the style of a text in ink, centred on its position. The text is wrapped to a width
// and cut to a number of lines.
func (m medium) text(size, width vg.Length, lines int) draw.TextStyle {
	return draw.TextStyle{
		Color: look{pen: solidPen, color: Ink}, Font: font.From(sans.Font, size),
		XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: typesetter{m, width / size, lines},
	}
}

// typesetter is the text.Handler by which gonum/plot measures and draws all text. Unlike text.Plain it
// wraps, sets superscripts and subscripts, and spells out the characters that the font lacks.
type typesetter struct {
	medium
	width vg.Length // in ems
	lines int
}

func (typesetter) Cache() *font.Cache { return font.DefaultCache }

// Extents declares no descent, so that gonum/plot aligns whole lines. Draw places the baseline within each.
func (typesetter) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: leading * f.Size, Height: leading * f.Size}
}

func (typesetter) Box(line string, f font.Font) (width, height, depth vg.Length) {
	return f.Size * textWidth(line), leading * f.Size, 0
}

func (t typesetter) Lines(text string) []string {
	text = oneLine(text)
	if t.ownFont {
		text = spelled(text)
	}
	return wrap(text, t.width, t.lines)
}

// Draw hands the SVG canvas whole lines, and the other canvases one run at a time.
func (t typesetter) Draw(c vg.Canvas, text string, style draw.TextStyle, at vg.Point) {
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(style.Rotation)
		at = vg.Point{}
	}
	// gonum/plot leaves no gap between a tick and its label, which ends at it or hangs from it.
	if style.XAlign == draw.XRight {
		at.X -= 3
	}
	if style.YAlign == draw.YTop {
		at.Y -= 1.5
	}
	lines, size := t.Lines(text), style.Font.Size
	l, _ := style.Color.(look)
	l.anchor = style.XAlign
	if strings.Contains(strings.Join(lines, ""), "…") {
		l.hint = strings.TrimSpace(text)
	}
	c.SetColor(l)
	at.Y += size * (descent + leading*vg.Length(len(lines))*vg.Length(1+style.YAlign))
	for _, line := range lines {
		at.Y -= leading * size
		x := at.X + vg.Length(style.XAlign)*size*textWidth(line)
		runs := []run{{text: line}}
		if t.ownFont {
			runs = runsOf(line)
		}
		for _, r := range runs {
			scale, rise := r.metrics()
			c.FillString(font.Face{Font: font.From(style.Font, scale*size), Face: sans.Face}, vg.Point{X: x, Y: at.Y + rise*size}, r.text)
			x += size * r.width()
		}
	}
}

func inFont(r rune) bool {
	index, err := sans.Face.GlyphIndex(nil, r)
	return err == nil && index != 0
}

// asciiWidths spares a search of the font's tables, which gonum/plot would repeat many times for each label.
var asciiWidths = sync.OnceValue(func() (widths *[128]vg.Length) {
	widths = new([128]vg.Length)
	for r := range widths {
		widths[r] = sans.Width(string(rune(r)))
	}
	return widths
})

// runeWidth returns a character's width in ems.
func runeWidth(r rune) vg.Length {
	switch {
	case r < 128:
		return asciiWidths()[r]
	case inFont(r):
		return sans.Width(string(r))
	}
	return 1 // as a browser draws most scripts that the font lacks
}

// oneLine replaces control characters, and whatever else XML or TeX would refuse.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			return ' '
		case r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Few fonts have all of these, or draw them alike, so they are set from ordinary characters.
const (
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉⁱʲᵏˡᵐⁿᵒᵖʳˢᵗʷˣʸᵀ"
	subscripts   = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₗₘₙₒₚᵣₛₜₓ"
)

// unscripted returns the ordinary form of r, and 1 for a superscript, −1 for a subscript or else 0.
func unscripted(r rune) (string, int) {
	switch {
	case r < 128:
	case strings.ContainsRune(superscripts, r):
		return norm.NFKD.String(string(r)), 1
	case strings.ContainsRune(subscripts, r):
		return norm.NFKD.String(string(r)), -1
	}
	return string(r), 0
}

// run is a stretch of text on one baseline.
type run struct {
	text  string
	level int // as unscripted returns it
}

// runsOf splits a text where its baseline changes.
func runsOf(text string) []run {
	var runs []run
	start := 0
	for i, r := range text {
		plain, level := unscripted(r)
		if level == 0 {
			continue
		}
		if start < i {
			runs = append(runs, run{text: text[start:i]})
		}
		if last := len(runs) - 1; last >= 0 && runs[last].level == level {
			runs[last].text += plain
		} else {
			runs = append(runs, run{plain, level})
		}
		start = i + len(string(r))
	}
	if start < len(text) {
		runs = append(runs, run{text: text[start:]})
	}
	return runs
}

// metrics returns, in ems, the run's font size and how far its baseline is raised.
func (r run) metrics() (size, rise vg.Length) {
	switch r.level {
	case 1:
		return 0.75, 0.38
	case -1:
		return 0.75, -0.2
	}
	return 1, 0
}

func (r run) width() (ems vg.Length) {
	size, _ := r.metrics()
	for _, c := range r.text {
		ems += size * runeWidth(c)
	}
	return ems
}

func textWidth(text string) (ems vg.Length) {
	for _, r := range runsOf(text) {
		ems += r.width()
	}
	return ems
}

// standIns replace common symbols that the font lacks.
var standIns = map[rune]string{'∇': "grad ", '⟨': "‹", '⟩': "›", '∥': "‖", '∣': "|", '⋅': "·", '∗': "*", '∼': "~", '∈': "in", 'ϵ': "ε"}

// spelled rewrites the characters that the font lacks, so that two names never look the same.
func spelled(text string) string {
	var out strings.Builder
	for _, r := range norm.NFC.String(text) {
		switch _, level := unscripted(r); {
		case level != 0 || r < 128 || inFont(r):
			out.WriteRune(r)
		case standIns[r] != "":
			out.WriteString(standIns[r])
		default:
			out.WriteString(codePoint(r))
		}
	}
	return out.String()
}

func codePoint(r rune) string { return fmt.Sprintf("[U+%04X]", r) }

// wrap breaks text into lines no wider than room ems. If it needs more than the most allowed, the last
// line keeps the text's end after an ellipsis, since names often differ only there.
func wrap(text string, room vg.Length, most int) []string {
	var lines []string
	for rest := []rune(strings.TrimSpace(text)); len(rest) > 0; {
		n := fitting(rest, room, false)
		if n == len(rest) {
			return append(lines, string(rest))
		}
		if len(lines) == most-1 {
			half := (room - 1) / 2 // an ellipsis is an em wide
			head, tail := fitting(rest, half, false), fitting(rest, half, true)
			return append(lines, string(rest[:head])+"…"+string(rest[len(rest)-tail:]))
		}
		n = max(n, 1)
		for at := n; at > n/2; at-- {
			if at < len(rest) && strings.ContainsRune(" [(", rest[at]) || strings.ContainsRune("_,:/=", rest[at-1]) {
				n = at
				break
			}
		}
		lines = append(lines, strings.TrimSpace(string(rest[:n])))
		rest = []rune(strings.TrimSpace(string(rest[n:])))
	}
	return lines
}

// fitting counts the characters that fit in room ems, from the start or from the end.
func fitting(text []rune, room vg.Length, fromEnd bool) int {
	for n := range text {
		r := text[n]
		if fromEnd {
			r = text[len(text)-1-n]
		}
		plain, level := unscripted(r)
		if room -= (run{plain, level}).width(); room < -1e-9 {
			return n
		}
	}
	return len(text)
}
