package data

import (
	"math"
	"slices"

	"github.com/gengap/gengap/data/internal/picture"
)

// A figure is the size and the place of what is drawn on a plain ground, in pixels. MNIST's digits all have the
// same: each was scaled to fit a box of 20 pixels, and moved so that its centre of mass is in the middle.
type figure struct {
	Size float64 `json:"size"` // the longer side of the box around the ink
	X    float64 `json:"x"`    // of the ink's centre of mass, from the left edge
	Y    float64 `json:"y"`    // from the top edge
}

// An inkMap is how far each pixel of a grey picture stands out from its ground, from 0 to 1.
type inkMap struct {
	ink           []float64
	width, height int
}

// inkOf takes greys from 0 to 1. The ground's own grey is the median of the border, so the paper need not be white.
func inkOf(greys []float64, width int, g ground) inkMap {
	paper, ink := borderMedian(greys, width), make([]float64, len(greys))
	for i, grey := range greys {
		ink[i] = max(0, grey-paper)
		if g == light {
			ink[i] = max(0, paper-grey)
		}
	}
	return inkMap{ink, width, len(greys) / width}
}

// greysOf returns pixels on a scale from 0 to 1.
func greysOf[T element](pixels []T, white float64) []float64 {
	greys := make([]float64, len(pixels))
	for i, v := range pixels {
		greys[i] = float64(v) / white
	}
	return greys
}

// clean removes the ink that is below a tenth of the strongest, which is the grain of paper or of a JPEG.
func (k inkMap) clean() inkMap {
	faint := slices.Max(k.ink) / 10
	for i, ink := range k.ink {
		if ink < faint {
			k.ink[i] = 0
		}
	}
	return k
}

// figure measures the ink. It has size 0 if there is none.
func (k inkMap) figure() figure {
	var mass, right, down float64
	left, top, last, bottom := k.width, k.height, -1, -1
	for i, ink := range k.ink {
		if x, y := i%k.width, i/k.width; ink > 0 {
			left = min(left, x)
			top = min(top, y)
			last = max(last, x)
			bottom = max(bottom, y)
			mass += ink
			right += float64(ink * (float64(x) + 0.5))
			down += float64(ink * (float64(y) + 0.5))
		}
	}
	if mass == 0 {
		return figure{}
	}
	return figure{float64(max(last-left, bottom-top) + 1), right / mass, down / mass}
}

// fits reports whether the figure lies in a picture of some size, and is not lost in it.
func (f figure) fits(width, height int) bool {
	side := float64(max(width, height))
	return side/8 <= f.Size && f.Size <= side && 0 <= f.X && f.X <= float64(width) && 0 <= f.Y && f.Y <= float64(height)
}

// admits reports whether another figure has about this one's size and place, in a picture with some longer side.
func (f figure) admits(other figure, side int) bool {
	reach := float64(side) / 35 // 0.8 of MNIST's pixels, whose centres are rounded by up to 0.5
	return math.Abs(other.Size-f.Size) <= f.Size/6 && math.Abs(other.X-f.X) <= reach && math.Abs(other.Y-f.Y) <= reach
}

// figureOf returns the median figure of some grey images on a ground, if it admits 99 in 100 and leaves a margin.
// Of pictures from files it must admit all, so that none of them is moved when it is given again.
func figureOf(c *corpus, g ground) *figure {
	if g == "" {
		return nil
	}
	var figures []figure
	for pixels := range sampleOfImages(c) {
		figures = append(figures, inkOf(greysOf(pixels, c.white), c.shape[2], g).clean().figure())
	}
	median := func(part func(figure) float64) float64 {
		values := make([]float64, len(figures))
		for i, f := range figures {
			values[i] = part(f)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	usual := figure{
		Size: median(func(f figure) float64 { return f.Size }),
		X:    median(func(f figure) float64 { return f.X }),
		Y:    median(func(f figure) float64 { return f.Y }),
	}
	const fewest = 20 // images that can show a rule
	n, side := len(figures), max(c.shape[1], c.shape[2])
	others := len(slices.DeleteFunc(figures, func(f figure) bool { return usual.admits(f, side) }))
	if n < fewest || !usual.fits(c.shape[2], c.shape[1]) || usual.Size > 0.9*float64(side) || 100*others > n || c.drawn && others > 0 {
		return nil
	}
	return &usual
}

// framed returns the greys of a picture of some width and height, in which the ink has the size and the place
// of this figure. The strongest ink is made full, as thin strokes fade when they are shrunk.
func (f figure) framed(k inkMap, width, height int, g ground) []float64 {
	own := k.figure()
	zoom := own.Size / f.Size // of the ink's pixels to one new pixel
	whole := func(x float64) int { return int(math.Round(x)) }
	left, top := whole(own.X-float64(zoom*f.X)), whole(own.Y-float64(zoom*f.Y))
	window := picture.Raster{Width: max(1, whole(zoom*float64(width))), Height: max(1, whole(zoom*float64(height))), At: func(x, y int) (pixel [4]float64) {
		x, y = x+left, y+top
		if 0 <= x && x < k.width && 0 <= y && y < k.height {
			pixel[0] = k.ink[y*k.width+x]
		}
		return pixel
	}}
	greys := make([]float64, width*height)
	for i, cell := range window.Resized(width, height, false) {
		greys[i] = cell[0]
	}
	strongest := max(slices.Max(greys), math.SmallestNonzeroFloat64)
	for i := range greys {
		greys[i] /= strongest
		if g == light {
			greys[i] = 1 - greys[i]
		}
	}
	return greys
}
