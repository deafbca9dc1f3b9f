package figure

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// svgWriter writes a drawing with classes for a page, or with plain attributes for a file, which
// editors and converters read more surely than a style sheet.
type svgWriter struct {
	bytes.Buffer
	inline bool
	steps  float64 // of a coordinate, in one unit

	pen [2]int64 // where the path has got to, in steps
}

func (w *svgWriter) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) } // a buffer cannot fail

func escaped(text string) string { return html.EscapeString(oneLine(text)) }

func (f Figure) svg(m medium) ([]byte, string, error) {
	d, caption, err := f.layOut(m)
	if err != nil {
		return nil, "", err
	}
	w := &svgWriter{inline: m == page, steps: 100}
	if w.inline {
		w.steps = 10
		w.printf(`<svg class="fig" viewBox="0 0 %v %v" role="img"><title>%s</title>`, figureWidth, d.height, escaped(f.Title))
	} else {
		w.printf(`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v"`, figureWidth, d.height)
		w.printf(` role="img" font-family="%s" stroke-linecap="round" stroke-linejoin="round">`, fontFamily)
		w.printf("\n<title>%s</title>\n<desc>%s</desc>\n", escaped(f.Title), escaped(caption))
		w.printf(`<rect width="%v" height="%v" fill="%v"/>`, figureWidth, d.height, white)
	}
	for _, item := range d.items {
		if !w.inline {
			w.WriteByte('\n')
		}
		switch item := item.(type) {
		case *shape:
			w.shape(item)
		case writing:
			w.text(item)
		case picture:
			if err := w.picture(item); err != nil {
				return nil, "", fmt.Errorf("figure %q: %w", f.Name, err)
			}
		}
	}
	w.WriteString("</svg>")
	return w.Bytes(), caption, nil
}

// number writes v to the writer's precision, in as few characters as it can.
func (w *svgWriter) number(v float64) string {
	text := strconv.FormatFloat(math.Round(v*w.steps)/w.steps, 'f', -1, 64)
	switch {
	case text == "-0":
		return "0"
	case strings.HasPrefix(text, "-0."):
		return "-" + text[2:]
	case strings.HasPrefix(text, "0."):
		return text[1:]
	}
	return text
}

// classes writes an inline element's classes and its paint.
func (w *svgWriter) classes(p paint, names ...string) {
	switch {
	case p.fixed:
		w.printf(` color="%v"`, p.rgb)
	case p.color >= 0:
		names = append(names, "f-c"+strconv.Itoa(int(p.color%PaletteSize)))
	case p.color != Ink:
		names = append(names, "f-muted")
	}
	if len(names) > 0 {
		w.printf(` class="%s"`, strings.Join(names, " "))
	}
}

func (w *svgWriter) look(l look) {
	if w.inline {
		names := []string{l.pen.class}
		if l.dash > 0 {
			names = append(names, "f-d"+strconv.Itoa(l.dash))
		}
		if l.faint {
			names = append(names, "f-faint")
		}
		w.classes(l.paint, names...)
		return
	}
	for _, property := range l.pen.properties(l.paint.onPaper().String()) {
		w.printf(` %s="%s"`, property[0], property[1])
	}
	if l.dash > 0 {
		w.printf(` stroke-dasharray="%s"`, dashArray(l.dash))
	}
	if l.faint {
		w.printf(` opacity="%v"`, faintOpacity)
	}
}

// step writes a move or a line relative to the last point. The differences are of rounded
// positions, so errors do not add up. It returns the command that a next step may leave unsaid.
func (w *svgWriter) step(command, implied byte, to point) byte {
	x, y := int64(math.Round(to.x*w.steps)), int64(math.Round(to.y*w.steps))
	moves := []int64{x - w.pen[0], y - w.pen[1]}
	w.pen = [2]int64{x, y}
	switch {
	case command == 'm':
	case moves[1] == 0:
		command, moves = 'h', moves[:1]
	case moves[0] == 0:
		command, moves = 'v', moves[1:]
	}
	if command != implied {
		w.WriteByte(command)
	}
	for i, move := range moves {
		if move >= 0 && (i > 0 || command == implied) {
			w.WriteByte(' ')
		}
		w.WriteString(w.number(float64(move) / w.steps))
	}
	if command == 'm' {
		return 'l'
	}
	return command
}

func (w *svgWriter) shape(s *shape) {
	w.WriteString("<path")
	w.look(s.look)
	w.WriteString(` d="`)
	w.pen = [2]int64{}
	for _, path := range s.paths {
		implied := w.step('m', 0, path[0])
		start := w.pen
		for _, to := range path[1:] {
			implied = w.step('l', implied, to)
		}
		if s.pen.fill > 0 {
			w.WriteByte('z')
			w.pen = start
		}
	}
	arcs := fmt.Sprintf("a%[1]s %[1]s 0 0 1 %[2]s 0 %[1]s %[1]s 0 0 1-%[2]s 0z", w.number(s.radius), w.number(2*s.radius))
	for _, centre := range s.circles {
		w.step('m', 0, point{centre.x - s.radius, centre.y})
		w.WriteString(arcs)
	}
	if s.hint == "" {
		w.WriteString(`"/>`)
	} else {
		w.printf(`"><title>%s</title></path>`, escaped(s.hint))
	}
}

func (w *svgWriter) text(t writing) {
	if t.upright {
		w.printf(`<text transform="translate(%s %s) rotate(-90)"`, w.number(t.at.x), w.number(t.at.y))
	} else {
		w.printf(`<text x="%s" y="%s"`, w.number(t.at.x), w.number(t.at.y))
	}
	class, name := "f-mid", "middle"
	if t.anchor == atEnd {
		class, name = "f-end", "end"
	}
	if w.inline {
		var names []string
		if t.size == smallSize {
			names = append(names, "f-small")
		} else if t.size != textSize {
			w.printf(` font-size="%s"`, w.number(t.size))
		}
		if t.anchor != atStart {
			names = append(names, class)
		}
		w.classes(t.paint, names...)
		// A browser without the font may use a wider one, in which a long name would leave its room.
		if width := textWidth(t.text, t.size); width > 5*t.size && len(runsOf(t.text)) == 1 && spelled(t.text) == t.text {
			w.printf(` textLength="%s" lengthAdjust="spacingAndGlyphs"`, w.number(width))
		}
	} else {
		w.printf(` font-size="%s" fill="%v"`, w.number(t.size), t.paint.onPaper())
		if t.anchor != atStart {
			w.printf(` text-anchor="%s"`, name)
		}
	}
	w.WriteByte('>')
	raised := 0.0
	for _, r := range runsOf(t.text) {
		size, rise := r.metrics(t.size)
		if rise == raised {
			w.WriteString(escaped(r.text))
			continue
		}
		w.printf(`<tspan dy="%s" font-size="%s">%s</tspan>`, w.number(raised-rise), w.number(size), escaped(r.text))
		raised = rise
	}
	if t.hint != "" {
		w.printf("<title>%s</title>", escaped(t.hint))
	}
	w.WriteString("</text>")
}

func (w *svgWriter) picture(p picture) error {
	source, link := p.image, "href"
	if !w.inline {
		source, link = enlarged(source), `image-rendering="optimizeSpeed" xlink:href`
	}
	var encoded bytes.Buffer
	if err := pngEncoder.Encode(&encoded, source); err != nil {
		return err
	}
	w.printf(`<image x="%s" y="%s" width="%s" height="%s" preserveAspectRatio="none" %s="data:image/png;base64,%s"/>`,
		w.number(p.left), w.number(p.top), w.number(p.width()), w.number(p.height()), link, base64.StdEncoding.EncodeToString(encoded.Bytes()))
	return nil
}
