package data

import (
	"math"

	"github.com/gengap/gengap/internal/format/table"
)

// imageShape returns the shape of the square images that some columns hold, or nil if they hold none.
// They do if they are named as pixels, or if their numbers lie as those of images do.
func (t tabular) imageShape(columns []*table.Column) []int {
	if arePixels(columns) && len(table.Where(columns, isNamedLike(pixelName))) == len(columns) {
		side := squareSide(len(columns))
		return []int{1, side, side}
	}
	for _, channels := range []int{1, 3} {
		plane := columns[:len(columns)/channels]
		if side := squareSide(len(plane)); !t.version1 && len(columns) == channels*side*side && arePixels(plane) && areBytes(columns) &&
			differenceAt(plane, side) < 0.8*differenceAt(plane, side/2) {
			return []int{channels, side, side}
		}
	}
	return nil
}

// differenceAt returns the mean absolute difference between cells that are some columns apart, over a sample of rows.
//
// In an image, a pixel is more like the one below it, a whole side further on, than like the one half a side further on.
// Unrelated columns differ alike at both distances, and a spectrum or a time series differs more at the greater one.
func differenceAt(columns []*table.Column, distance int) float64 {
	const sample = 500
	rows, sum := len(columns[0].Values), 0.0
	n := min(rows, sample)
	for j, c := range columns[distance:] {
		for i := range n {
			sum += math.Abs(c.Values[i*rows/n] - columns[j].Values[i*rows/n])
		}
	}
	return sum / float64(n*(len(columns)-distance))
}
