package detail

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

const (
	longestSide = 40  // pixels; a larger image is shrunk
	rangeRows   = 256 // that show the range of images that came as floats
)

// A span is what the network sees of a channel's black, and of its white.
type span struct{ black, white float64 }

func (s span) level(x float64) float64 { return (x - s.black) / (s.white - s.black) }

// imagesOf returns the rows as images, or nil if they are none. Unless
// they have three channels, it shows only the first.
func imagesOf(set *data.Set, rows measures.Rows) (images []image.Image, note string) {
	shape := set.Shape()
	if len(shape) != 3 || min(shape[1], shape[2]) < max(5, max(shape[1], shape[2])/8) { // a strip is a sequence
		return nil, ""
	}
	spans, note := spansOf(set, rows)
	if shape[0] != 3 {
		spans = spans[:1]
	}
	if len(spans) < shape[0] {
		note = strings.TrimSpace(note + " Only the first channel is shown.")
	}
	input := make([]float32, set.Features())
	for i := range rows.Len() {
		rows.Input(i, input)
		images = append(images, thumbnail(input, shape[1], shape[2], spans))
	}
	return images, note
}

// spansOf undoes the set's scaling. Images that came as floats go from 0 to 1, unless
// they reach beyond that; then all channels are stretched alike.
func spansOf(set *data.Set, rows measures.Rows) ([]span, string) {
	encoder, black, white := set.Encoder(), image.NewGray(image.Rect(0, 0, 1, 1)), image.NewGray(image.Rect(0, 0, 1, 1))
	white.Pix[0] = 255
	if ends, err := encoder.Images(data.InvertNone, black, white); err == nil {
		return spansBetween(set, ends.Rows), ""
	}
	spans := slices.Repeat([]span{{0, 1}}, set.Shape()[0])
	if ends, err := encoder.Numbers(make([]float64, set.Features()), slices.Repeat([]float64{1}, set.Features())); err == nil {
		if found := spansBetween(set, ends.Rows); !slices.ContainsFunc(found, func(s span) bool { return !(s.white > s.black) }) {
			spans = found
		}
	}
	darkest, brightest, input := math.Inf(1), math.Inf(-1), make([]float32, set.Features())
	for _, some := range []measures.Rows{rows, evenly(set.Train(), rangeRows)} {
		for i := range some.Len() {
			some.Input(i, input)
			for c, plane := range slices.Collect(slices.Chunk(input, len(input)/len(spans))) {
				darkest, brightest = min(darkest, spans[c].level(float64(slices.Min(plane)))), max(brightest, spans[c].level(float64(slices.Max(plane))))
			}
		}
	}
	const rounding = 1e-3
	if darkest >= -rounding && brightest <= 1+rounding || darkest == brightest {
		return spans, ""
	}
	for c, s := range spans {
		spans[c] = span{s.black + darkest*(s.white-s.black), s.black + brightest*(s.white-s.black)}
	}
	return spans, "The images are stretched from their darkest value to their brightest."
}

// spansBetween reads the spans off a black row and a white one.
func spansBetween(set *data.Set, ends *data.Rows) (spans []span) {
	black, white := make([]float32, set.Features()), make([]float32, set.Features())
	ends.Input(0, black)
	ends.Input(1, white)
	for i := 0; i < len(black); i += len(black) / set.Shape()[0] {
		spans = append(spans, span{float64(black[i]), float64(white[i])})
	}
	return spans
}

// thumbnail averages square blocks of pixels, as few to a block as fit the longest side.
func thumbnail(input []float32, height, width int, spans []span) image.Image {
	block := (max(height, width) + longestSide - 1) / longestSide
	box := image.Rect(0, 0, (width+block-1)/block, (height+block-1)/block)
	level := func(c, x, y int) uint8 {
		sum, count := 0.0, 0.0
		for row := y * block; row < min(height, (y+1)*block); row++ {
			for _, pixel := range input[(c*height+row)*width:][x*block : min(width, (x+1)*block)] {
				sum, count = sum+float64(pixel), count+1
			}
		}
		return uint8(math.Round(255 * min(1, max(0, spans[c].level(sum/count)))))
	}
	grey, coloured := image.NewGray(box), image.NewRGBA(box)
	for y := range box.Dy() {
		for x := range box.Dx() {
			if len(spans) == 1 {
				grey.SetGray(x, y, color.Gray{Y: level(0, x, y)})
			} else {
				coloured.SetRGBA(x, y, color.RGBA{R: level(0, x, y), G: level(1, x, y), B: level(2, x, y), A: 255})
			}
		}
	}
	if len(spans) == 1 {
		return grey
	}
	return coloured
}
