package figure

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

const pointsPerUnit = 0.75

// document is a drawing being written as PDF. Its coordinates are in points.
type document struct{ *fpdf.Fpdf }

func (d *drawing) pdf(w io.Writer, title, caption string) error {
	doc := document{fpdf.NewCustom(&fpdf.InitType{
		UnitStr: "pt",
		Size:    fpdf.SizeType{Wd: pointsPerUnit * figureWidth, Ht: pointsPerUnit * d.height},
	})}
	// The same figure gives the same bytes.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.SetTitle(encodable(title), true)
	doc.SetSubject(encodable(caption), true)
	doc.SetAutoPageBreak(false, 0)
	// fpdf pads the font's tables in place, so it gets a copy.
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF))
	doc.SetFont("LiberationSans", "", textSize)
	doc.AddPage()
	doc.SetLineCapStyle("round")
	doc.SetLineJoinStyle("round")
	for i, item := range d.items {
		switch item := item.(type) {
		case *shape:
			doc.shape(item)
		case writing:
			doc.text(item)
		case picture:
			doc.picture(item, strconv.Itoa(i))
		}
	}
	return doc.Output(w)
}

// encodable returns text that fpdf can encode, which is the basic plane only.
func encodable(text string) string {
	return strings.Map(func(r rune) rune {
		if r > 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, oneLine(text))
}

func channels(c rgb) (r, g, b int) { return int(c >> 16), int(c >> 8 & 255), int(c & 255) }

func (doc document) shape(s *shape) {
	if s.pen.fill > 0 {
		doc.SetFillColor(channels(s.paint.onPaper()))
		doc.SetAlpha(s.opacity(s.pen.fill), "Normal")
		doc.trace(s)
		doc.DrawPath("F")
	}
	if s.pen.stroke > 0 {
		var pattern []float64
		for _, length := range dashes[s.dash] {
			pattern = append(pattern, pointsPerUnit*length)
		}
		doc.SetDashPattern(pattern, 0)
		doc.SetLineWidth(pointsPerUnit * s.pen.width)
		doc.SetDrawColor(channels(s.stroke()))
		doc.SetAlpha(s.opacity(s.pen.stroke), "Normal")
		doc.trace(s)
		doc.DrawPath("D")
	}
}

func (doc document) trace(s *shape) {
	for _, path := range s.paths {
		doc.MoveTo(pointsPerUnit*path[0].x, pointsPerUnit*path[0].y)
		for _, p := range path[1:] {
			doc.LineTo(pointsPerUnit*p.x, pointsPerUnit*p.y)
		}
		if s.pen.fill > 0 {
			doc.ClosePath()
		}
	}
	const handle = 0.5523 // of the Bézier curve nearest to a quarter of the unit circle
	for _, centre := range s.circles {
		x, y := pointsPerUnit*centre.x, pointsPerUnit*centre.y
		from := point{pointsPerUnit * s.radius, 0}
		doc.MoveTo(x+from.x, y)
		for range 4 {
			to := point{-from.y, from.x}
			doc.CurveBezierCubicTo(x+from.x+handle*to.x, y+from.y+handle*to.y, x+to.x+handle*from.x, y+to.y+handle*from.y, x+to.x, y+to.y)
			from = to
		}
		doc.ClosePath()
	}
}

func (doc document) text(w writing) {
	x, y := pointsPerUnit*w.at.x, pointsPerUnit*w.at.y
	doc.SetAlpha(1, "Normal")
	doc.SetFillColor(channels(w.paint.onPaper()))
	doc.SetTextColor(channels(w.paint.onPaper()))
	w.eachRun(func(text string, size float64, offset point) {
		doc.SetFontSize(pointsPerUnit * size)
		if w.upright {
			doc.TransformBegin()
			doc.TransformRotate(90, x, y)
			defer doc.TransformEnd()
		}
		doc.Text(x+pointsPerUnit*offset.x, y+pointsPerUnit*offset.y, text)
	})
}

func (doc document) picture(p picture, name string) {
	if p.width() <= 0 || p.height() <= 0 {
		return // fpdf would take 0 for the image's own size
	}
	var encoded bytes.Buffer
	if err := pngEncoder.Encode(&encoded, enlarged(p.image)); err != nil {
		doc.SetError(err)
		return
	}
	options := fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	doc.SetAlpha(1, "Normal")
	doc.RegisterImageOptionsReader(name, options, &encoded)
	doc.ImageOptions(name, pointsPerUnit*p.left, pointsPerUnit*p.top, pointsPerUnit*p.width(), pointsPerUnit*p.height(), false, options, 0, "")
}
