package figure

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot/vg/vgimg"
)

// WritePNG writes an image 1680 pixels wide, which is 111 mm at the 384 to the inch that it declares.
// A very tall figure gets fewer, so as to stay within 30 million pixels.
// A character that the font lacks is written as its code point, here and in a PDF.
func (f Figure) WritePNG(w io.Writer) error {
	d, err := f.layOut(paper)
	if err != nil {
		return err
	}
	dpi := max(1, int(72*min(4, math.Sqrt(30e6/(figureWidth*d.height.Points())))))
	zoom := float64(dpi) / 72 // pixels to a CSS pixel, which gonum/plot takes for a point
	pixels := image.NewRGBA(image.Rect(0, 0, int(zoom*figureWidth), int(zoom*d.height.Points())))
	context := gg.NewContextForRGBA(pixels) // its lines have round caps, unlike those of the one that vgimg would make
	context.InvertY()
	d.drawOn(vgimg.NewWith(vgimg.UseImageWithContext(pixels, context), vgimg.UseDPI(dpi)))
	var encoded bytes.Buffer
	if err := context.EncodePNG(&encoded); err != nil {
		return err
	}

	// image/png writes no resolution or text, so their chunks go in after the signature and the IHDR chunk.
	header := encoded.Next(8 + 25)
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(96*zoom/0.0254)))
	text := func(key, value string) []byte {
		return chunk("iTXt", []byte(key+"\x00\x00\x00\x00\x00"+oneLine(value)))
	}
	_, err = w.Write(slices.Concat(header, chunk("pHYs", slices.Concat(perMetre, perMetre, []byte{1})),
		text("Title", f.Title), text("Description", d.caption), encoded.Bytes()))
	return err
}

// chunk returns a chunk of a PNG file: its length, its kind, its content and their checksum.
func chunk(kind string, content []byte) []byte {
	out := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(content))), []byte(kind), content)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[4:]))
}
