package picture

import (
	"image"
	"slices"
)

// Products in this file are converted explicitly, which keeps a compiler from fusing them into a sum, as
// it does on arm64, and so changing a pixel. Version 1 of the rules lets it, as a stored run's hash depends on that.

// A Raster is a picture of any size. At gives red, green, blue and opacity from 0 to 1,
// the colours multiplied by the opacity.
type Raster struct {
	Width, Height int
	At            func(x, y int) [4]float64
}

// FromImage shows an image, without copying it.
func FromImage(img image.Image) Raster {
	bounds := img.Bounds()
	at := func(x, y int) (r, g, b, a uint32) { return img.At(x, y).RGBA() }
	if direct, ok := img.(image.RGBA64Image); ok { // which allocates nothing
		at = func(x, y int) (r, g, b, a uint32) { return direct.RGBA64At(x, y).RGBA() }
	}
	return Raster{bounds.Dx(), bounds.Dy(), func(x, y int) [4]float64 {
		r, g, b, a := at(bounds.Min.X+x, bounds.Min.Y+y)
		return [4]float64{float64(r) / 0xffff, float64(g) / 0xffff, float64(b) / 0xffff, float64(a) / 0xffff}
	}}
}

// FromRow shows a row of a data set, which is a grey or colour image of some shape. white is its brightest value.
func FromRow[T uint8 | float32 | float64](row []T, shape []int, white float64) Raster {
	return Raster{shape[2], shape[1], func(x, y int) [4]float64 {
		channel := func(c int) float64 { return float64(row[(c%shape[0]*shape[1]+y)*shape[2]+x]) / white }
		return [4]float64{channel(0), channel(1), channel(2), 1}
	}}
}

// upright undoes one of Exif's eight orientations.
func (r Raster) upright(orientation int) Raster {
	if orientation < 2 || orientation > 8 {
		return r
	}
	transposed := orientation >= 5
	flipX, flipY := slices.Contains([]int{2, 3, 7, 8}, orientation), slices.Contains([]int{3, 4, 6, 7}, orientation)
	turned := Raster{r.Width, r.Height, func(x, y int) [4]float64 {
		if transposed {
			x, y = y, x
		}
		if flipX {
			x = r.Width - 1 - x
		}
		if flipY {
			y = r.Height - 1 - y
		}
		return r.At(x, y)
	}}
	if transposed {
		turned.Width, turned.Height = r.Height, r.Width
	}
	return turned
}

// Resized stretches the picture over a grid, and returns the mean over each cell, row by row.
func (r Raster) Resized(width, height int, version1 bool) [][4]float64 {
	// A pixel is width×height of the units in which a cell is r.Width×r.Height.
	overlap := func(pixel, pixelSide, cell, cellSide int) float64 {
		return float64(min((pixel+1)*pixelSide, (cell+1)*cellSide)-max(pixel*pixelSide, cell*cellSide)) / float64(cellSide)
	}
	cells := make([][4]float64, width*height)
	for place := range cells {
		i, j := place/width, place%width
		for y := i * r.Height / height; y*height < (i+1)*r.Height; y++ {
			down := overlap(y, height, i, r.Height)
			for x := j * r.Width / width; x*width < (j+1)*r.Width; x++ {
				share := down * overlap(x, width, j, r.Width)
				for c, v := range r.At(x, y) {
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

// Luma returns the grey of a colour, by ITU-R BT.601.
func Luma(c [4]float64, version1 bool) float64 {
	if version1 {
		return 0.299*c[0] + 0.587*c[1] + 0.114*c[2]
	}
	return float64(0.299*c[0]) + float64(0.587*c[1]) + float64(0.114*c[2])
}

// Flatten lays some cells of a picture on white, or on black if what is opaque in it is light. A drawing that
// has paper of its own is laid on that paper's tone instead. It reports whether anything showed through.
func (r Raster) Flatten(cells [][4]float64, version1 bool) (transparent bool) {
	var lightness, opacity float64
	for _, c := range cells {
		lightness, opacity = lightness+Luma(c, version1), opacity+c[3]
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
func (r Raster) hasPaper() bool {
	var opaque, lights, darks int
	for y := range r.Height {
		for x := range r.Width {
			c := r.At(x, y)
			if c[3] < 0.5 {
				continue
			}
			opaque++
			if grey := Luma(c, false) / c[3]; grey > 0.6 {
				lights++
			} else if grey < 0.4 {
				darks++
			}
		}
	}
	area := r.Width * r.Height
	return 10*opaque >= 9*area || 3*opaque >= area && 500*min(lights, darks) >= opaque
}
