package data

import (
	"image"
	"iter"
	"slices"
)

// Products in this file are converted explicitly, which keeps a compiler from fusing them into a sum, as
// it does on arm64, and so changing a pixel. Version 1 of the rules lets it, as a stored run's hash depends on that.

// A raster is a picture of any size. at gives red, green, blue and opacity from 0 to 1,
// the colours multiplied by the opacity.
type raster struct {
	width, height int
	at            func(x, y int) [4]float64
}

func rasterOf(img image.Image) raster {
	bounds := img.Bounds()
	at := func(x, y int) (r, g, b, a uint32) { return img.At(x, y).RGBA() }
	if direct, ok := img.(image.RGBA64Image); ok { // which allocates nothing
		at = func(x, y int) (r, g, b, a uint32) { return direct.RGBA64At(x, y).RGBA() }
	}
	return raster{bounds.Dx(), bounds.Dy(), func(x, y int) [4]float64 {
		r, g, b, a := at(bounds.Min.X+x, bounds.Min.Y+y)
		return [4]float64{float64(r) / 0xffff, float64(g) / 0xffff, float64(b) / 0xffff, float64(a) / 0xffff}
	}}
}

// rasterOfRow shows a grey or colour image of a corpus.
func rasterOfRow[T element](row []T, shape []int, white float64) raster {
	return raster{shape[2], shape[1], func(x, y int) [4]float64 {
		channel := func(c int) float64 { return float64(row[(c%shape[0]*shape[1]+y)*shape[2]+x]) / white }
		return [4]float64{channel(0), channel(1), channel(2), 1}
	}}
}

// upright undoes one of Exif's eight orientations.
func (r raster) upright(orientation int) raster {
	if orientation < 2 || orientation > 8 {
		return r
	}
	transposed := orientation >= 5
	flipX, flipY := slices.Contains([]int{2, 3, 7, 8}, orientation), slices.Contains([]int{3, 4, 6, 7}, orientation)
	turned := raster{r.width, r.height, func(x, y int) [4]float64 {
		if transposed {
			x, y = y, x
		}
		if flipX {
			x = r.width - 1 - x
		}
		if flipY {
			y = r.height - 1 - y
		}
		return r.at(x, y)
	}}
	if transposed {
		turned.width, turned.height = r.height, r.width
	}
	return turned
}

// resized stretches the picture over a grid, and returns the mean over each cell, row by row.
func (r raster) resized(width, height int, version1 bool) [][4]float64 {
	// A pixel is width×height of the units in which a cell is r.width×r.height.
	overlap := func(pixel, pixelSide, cell, cellSide int) float64 {
		return float64(min((pixel+1)*pixelSide, (cell+1)*cellSide)-max(pixel*pixelSide, cell*cellSide)) / float64(cellSide)
	}
	cells := make([][4]float64, width*height)
	for place := range cells {
		i, j := place/width, place%width
		for y := i * r.height / height; y*height < (i+1)*r.height; y++ {
			down := overlap(y, height, i, r.height)
			for x := j * r.width / width; x*width < (j+1)*r.width; x++ {
				share := down * overlap(x, width, j, r.width)
				for c, v := range r.at(x, y) {
					if version1 {
						cells[place][c] += share * v
					} else {
						cells[place][c] += float64(share * v)
					}
				}
			}
		}
	}
	return cells
}

// luma is the grey of ITU-R BT.601.
func luma(c [4]float64, version1 bool) float64 {
	if version1 {
		return 0.299*c[0] + 0.587*c[1] + 0.114*c[2]
	}
	return float64(0.299*c[0]) + float64(0.587*c[1]) + float64(0.114*c[2])
}

// flatten lays some cells of a picture on white, or on black if what is opaque in it is light. A drawing that
// has paper of its own is laid on that paper's tone instead. It reports whether anything showed through.
func (r raster) flatten(cells [][4]float64, version1 bool) (transparent bool) {
	var lightness, opacity float64
	for _, c := range cells {
		lightness, opacity = lightness+luma(c, version1), opacity+c[3]
	}
	onWhite := lightness <= opacity/2
	if !version1 && opacity < float64(len(cells))-1e-9 && r.hasPaper() {
		onWhite = !onWhite
	}
	for i, c := range cells {
		if through := 1 - c[3]; onWhite {
			cells[i] = [4]float64{c[0] + through, c[1] + through, c[2] + through, 1}
		}
	}
	return opacity < 0.999*float64(len(cells))
}

// hasPaper reports whether what is opaque is more than one figure on nothing: either it covers
// nine tenths of the picture, or it covers a third and has both light and dark pixels.
func (r raster) hasPaper() bool {
	var opaque, lights, darks int
	for y := range r.height {
		for x := range r.width {
			c := r.at(x, y)
			if c[3] < 0.5 {
				continue
			}
			opaque++
			if grey := luma(c, false) / c[3]; grey > 0.6 {
				lights++
			} else if grey < 0.4 {
				darks++
			}
		}
	}
	area := r.width * r.height
	return 10*opaque >= 9*area || 3*opaque >= area && 500*min(lights, darks) >= opaque
}

// A ground is what a grey picture is drawn on, where that is plain to see.
type ground string

const (
	dark  ground = "dark"
	light ground = "light"
)

// borderMedian returns that of the outermost pixels of a grey picture.
func borderMedian[T element](greys []T, width int) float64 {
	var border []T
	for i, v := range greys {
		if i < width || i >= len(greys)-width || i%width == 0 || i%width == width-1 {
			border = append(border, v)
		}
	}
	slices.Sort(border)
	return float64(border[len(border)/2])
}

// groundIn goes by the median of the border, which must lie beyond both mid-grey and the picture's mean.
func groundIn(greys []float32, width int, white float64) ground {
	sum := 0.0
	for _, v := range greys {
		sum += float64(v)
	}
	switch edge, mean := borderMedian(greys, width), sum/float64(len(greys)); {
	case edge < min(mean, white/2):
		return dark
	case edge > max(mean, white/2):
		return light
	}
	return ""
}

// sampleOfImages gives the pixels of some of a corpus's images, evenly spaced, or none unless they are grey.
// Pictures from files are all given, so that what is learnt of them changes none when it is read again.
func sampleOfImages(c *corpus) iter.Seq[[]float32] {
	const sample = 1000
	return func(yield func([]float32) bool) {
		if c.white == 0 || len(c.shape) != 3 || c.shape[0] != 1 {
			return
		}
		all := c.inputs.len()
		n := min(all, sample)
		if c.drawn {
			n = all
		}
		for i := range n {
			if !yield(pixelsAt(c.inputs, i*all/n)) {
				return
			}
		}
	}
}

// pixelsAt returns one of some images of 8 or 16 bits.
func pixelsAt(images inputs, i int) []float32 {
	if bytes, ok := images.(grid[uint8]); ok {
		return converted[float32](bytes[i : i+1])[0]
	}
	return images.(grid[float32])[i]
}

// groundOf returns the ground that nine in ten of some grey images have, if none has the other.
func groundOf(c *corpus) ground {
	n, counts := 0, map[ground]int{}
	for pixels := range sampleOfImages(c) {
		n++
		counts[groundIn(pixels, c.shape[2], c.white)]++
	}
	switch {
	case n == 0:
	case 10*counts[dark] >= 9*n && counts[light] == 0:
		return dark
	case 10*counts[light] >= 9*n && counts[dark] == 0:
		return light
	}
	return ""
}
