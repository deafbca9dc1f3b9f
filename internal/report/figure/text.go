package figure

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	fixedpoint "golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// typeface is the one font that is linked, and is parsed on first use.
var typeface = sync.OnceValue(func() *sfnt.Font {
	parsed, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic("figure: the linked font is damaged: " + err.Error())
	}
	return parsed
})

// em is the size at which glyphs are asked for: the font's own units.
const em = 2048

type glyph struct {
	index   sfnt.GlyphIndex // 0 if the font lacks it
	advance float64         // in ems
}

func findGlyph(r rune) glyph {
	var buffer sfnt.Buffer
	index, err := typeface().GlyphIndex(&buffer, r)
	if err != nil || index == 0 {
		return glyph{advance: 1} // as a browser draws most scripts that the font lacks
	}
	advance, err := typeface().GlyphAdvance(&buffer, index, fixedpoint.I(em), font.HintingNone)
	if err != nil {
		return glyph{advance: 1}
	}
	return glyph{index, float64(advance) / 64 / em}
}

var asciiGlyphs = sync.OnceValue(func() *[128]glyph {
	var glyphs [128]glyph
	for r := range glyphs {
		glyphs[r] = findGlyph(rune(r))
	}
	return &glyphs
})

func glyphOf(r rune) glyph {
	if r < 128 {
		return asciiGlyphs()[r]
	}
	return findGlyph(r)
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
	scriptSize   = 0.75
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
	level int
}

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

// metrics returns the run's font size, and how far its baseline is raised.
func (r run) metrics(size float64) (own, rise float64) {
	switch r.level {
	case 1:
		return scriptSize * size, 0.38 * size
	case -1:
		return scriptSize * size, -0.2 * size
	}
	return size, 0
}

func (r run) width(size float64) float64 {
	size, _ = r.metrics(size)
	total := 0.0
	for _, c := range r.text {
		total += glyphOf(c).advance * size
	}
	return total
}

func textWidth(text string, size float64) float64 {
	total := 0.0
	for _, r := range runsOf(text) {
		total += r.width(size)
	}
	return total
}

func smallWidth(text string) float64 { return textWidth(text, smallSize) }

var standIns = map[rune]string{'∇': "grad ", '⟨': "‹", '⟩': "›", '∥': "‖", '∣': "|", '⋅': "·", '∗': "*", '∼': "~", '∈': "in", 'ϵ': "ε"}

// spelled rewrites the characters that the font lacks, so that two names never look the same.
func spelled(text string) string {
	var out strings.Builder
	for _, r := range norm.NFC.String(text) {
		switch _, level := unscripted(r); {
		case level != 0 || glyphOf(r).index != 0:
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

// wrap breaks text into lines no wider than room. If they are too few, the last keeps the
// text's end, since names often differ only there.
func wrap(text string, size, room float64, most int) []string {
	var lines []string
	for rest := []rune(strings.TrimSpace(text)); len(rest) > 0; {
		n := fitting(rest, size, room, false)
		if n == len(rest) {
			return append(lines, string(rest))
		}
		if len(lines) == most-1 {
			half := (room - size) / 2 // an ellipsis is an em wide
			head, tail := fitting(rest, size, half, false), fitting(rest, size, half, true)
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

// fitting counts the characters that fit in room, from the start or from the end.
func fitting(text []rune, size, room float64, fromEnd bool) int {
	for n := range text {
		r := text[n]
		if fromEnd {
			r = text[len(text)-1-n]
		}
		plain, level := unscripted(r)
		if room -= (run{plain, level}).width(size); room < -1e-9 {
			return n
		}
	}
	return len(text)
}

func widest(lines []string, size float64) float64 {
	width := 0.0
	for _, line := range lines {
		width = max(width, textWidth(line, size))
	}
	return width
}
