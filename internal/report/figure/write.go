package figure

import (
	"fmt"
	"html/template"
	"io"
)

// Inline returns an <svg> element for a page that includes CSS, and the full caption. The element
// fills its container's width, and reads best between 320 and 620 pixels. It has no id and no
// style attribute, and its images are data: URLs.
func (f Figure) Inline() (svg template.HTML, caption string, err error) {
	element, caption, err := f.svg(page)
	return template.HTML(element), caption, err
}

// FullCaption returns the caption, followed by a count of what the picture leaves out.
// Each picture's file has it among its properties.
func (f Figure) FullCaption() string {
	s, err := f.survey()
	if err != nil {
		return f.Caption // the writers report it
	}
	return s.caption(f.Caption)
}

// WriteSVG writes a file that stands alone, on a white ground.
func (f Figure) WriteSVG(w io.Writer) error {
	element, _, err := f.svg(file)
	if err != nil {
		return err
	}
	_, err = w.Write(append(element, '\n'))
	return err
}

// WritePNG writes an image 1680 pixels wide, which is 111 mm at the 384 to the inch that it declares.
// A character that the font lacks is written as its code point, here and in a PDF.
func (f Figure) WritePNG(w io.Writer) error {
	d, caption, err := f.layOut(paper)
	if err != nil {
		return err
	}
	encoded, err := d.png(f.Title, caption)
	if err != nil {
		return fmt.Errorf("figure %q: %w", f.Name, err)
	}
	_, err = w.Write(encoded)
	return err
}

// WritePDF writes one page, 111 mm wide, with 9-point text in an embedded font.
func (f Figure) WritePDF(w io.Writer) error {
	d, caption, err := f.layOut(paper)
	if err != nil {
		return err
	}
	return d.pdf(w, f.Title, caption)
}
