package figure

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas is a vg.Canvas whose text is Unicode. gonum/plot's vgpdf writes only Windows-1252, which has no Greek.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64 // of the page
	images int
}

// WritePDF writes one page, 111 mm wide, with 9-point text in an embedded font. The same figure gives the same bytes.
func (f Figure) WritePDF(w io.Writer) error {
	d, err := f.layOut(paper)
	if err != nil {
		return err
	}
	const points = 72.0 / 96 // in a CSS pixel
	c := &pdfCanvas{height: points * d.height.Points()}
	c.doc = fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: points * figureWidth, Ht: c.height}})
	c.doc.SetCreationDate(time.Unix(0, 0).UTC())
	c.doc.SetModificationDate(time.Unix(0, 0).UTC())
	c.doc.SetCatalogSort(true)
	c.doc.SetTitle(encodable(f.Title), true)
	c.doc.SetSubject(encodable(d.caption), true)
	// fpdf pads the font's tables in place, so it gets a copy.
	c.doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF))
	c.doc.SetFont("LiberationSans", "", textSize)
	c.doc.AddPage()
	c.doc.SetLineCapStyle("round")
	c.doc.SetLineJoinStyle("round")
	c.Push()
	c.Scale(points, points)
	d.drawOn(c)
	c.Pop()
	return c.doc.Output(w)
}

// encodable returns text that fpdf can encode, which is Unicode's basic plane only.
func encodable(text string) string {
	return strings.Map(func(r rune) rune {
		if r > 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, oneLine(text))
}

// flipped returns a point as fpdf takes it, measured from the top of the page.
func (c *pdfCanvas) flipped(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) Push() { c.doc.TransformBegin() }

func (c *pdfCanvas) Pop() { c.doc.TransformEnd() }

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Translate(by vg.Point) { c.doc.TransformTranslate(by.X.Points(), -by.Y.Points()) }

func (c *pdfCanvas) Rotate(angle float64) { c.doc.TransformRotate(angle*180/math.Pi, 0, c.height) }

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(width.Points()) }

func (c *pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.doc.SetDashPattern(mapped(dashes, vg.Length.Points), offset.Points())
}

func (c *pdfCanvas) SetColor(to color.Color) {
	plain := color.NRGBAModel.Convert(to).(color.NRGBA)
	r, g, b := int(plain.R), int(plain.G), int(plain.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(plain.A)/255, "Normal")
}

func (c *pdfCanvas) Fill(path vg.Path) { c.path(path, "F") }

func (c *pdfCanvas) Stroke(path vg.Path) {
	if c.doc.GetLineWidth() > 0 {
		c.path(path, "D")
	}
}

func (c *pdfCanvas) path(path vg.Path, operation string) {
	for _, part := range path {
		switch x, y := c.flipped(part.Pos); part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			c.doc.ArcTo(x, y, part.Radius.Points(), part.Radius.Points(), 0, part.Start*180/math.Pi, (part.Start+part.Angle)*180/math.Pi)
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetError(errCurve)
		}
	}
	c.doc.DrawPath(operation)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	x, y := c.flipped(at)
	c.doc.SetFontSize(face.Font.Size.Points())
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) DrawImage(in vg.Rectangle, img image.Image) {
	var encoded bytes.Buffer
	c.doc.SetError(png.Encode(&encoded, img))
	c.images++
	name, options := strconv.Itoa(c.images), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	c.doc.RegisterImageOptionsReader(name, options, &encoded)
	left, top := c.flipped(vg.Point{X: in.Min.X, Y: in.Max.Y})
	c.doc.SetAlpha(1, "Normal")
	c.doc.ImageOptions(name, left, top, in.Size().X.Points(), in.Size().Y.Points(), false, options, 0, "")
}
