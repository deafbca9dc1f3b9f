package arrays

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap/data/internal/phrase"
)

// imageAxes is the order in which images are held: channel, height, width.
const imageAxes = "chw"

// An arrangement makes an input of one row of an array.
type arrangement struct {
	shape  []int  // of the input
	stored []int  // the sides of a row, in the file's order
	axes   string // what each of those is; empty for plain features
}

// arrange settles how to read rows with some sides. want and axes may be empty. A shape
// that is wanted is followed where the numbers allow it, and the caller compares.
func arrange(row, want []int, axes string) (a arrangement, err error) {
	features := product(row)
	a = arrangement{shape: []int{features}, stored: row, axes: axes}
	switch fits := product(want) == features; {
	case len(row) > 3:
		return a, fmt.Errorf("a row has %d axes, and an image has at most 3", len(row))
	case len(row) < 2 && len(want) == 3 && fits:
		return a.foldedTo(want)
	case len(row) < 2 && axes != "":
		return a, fmt.Errorf("its rows are plain features; to take them for images with axes %s, give their --shape too", axes)
	case len(row) < 2:
		return a, nil
	case axes == "":
		a.axes, err = guessAxes(row, want)
	case len(axes) != len(row):
		err = fmt.Errorf("its images have %d axes, so they cannot be %s", len(row), axes)
	}
	if err == nil && (len(want) != 1 || want[0] != features) {
		a.shape = a.image()
	}
	return a, err
}

// foldedTo takes a flat row for an image.
func (a arrangement) foldedTo(shape []int) (arrangement, error) {
	if a.axes == "" {
		a.axes = imageAxes
	}
	if len(a.axes) == 2 && shape[0] > 1 {
		return a, fmt.Errorf("images of %s have 3 axes, so they cannot be %s", phrase.Shape(shape), a.axes)
	}
	a.shape, a.stored = shape, nil
	for _, axis := range a.axes {
		a.stored = append(a.stored, shape[strings.IndexRune(imageAxes, axis)])
	}
	return a, nil
}

// guessAxes takes the channels to be at the end that gives the wanted shape, or else at the shorter end.
func guessAxes(row, want []int) (string, error) {
	if len(row) == 2 {
		return "hw", nil
	}
	first, last := slices.Equal(row, want), slices.Equal([]int{row[2], row[0], row[1]}, want)
	if first == last {
		first, last = row[0] < row[2], row[2] < row[0]
	}
	switch {
	case first:
		return "chw", nil
	case last:
		return "hwc", nil
	}
	return "", fmt.Errorf("images of %s may have their channels first or last; say which with --axes chw or --axes hwc", phrase.Shape(row))
}

// image returns channels, height and width.
func (a arrangement) image() []int {
	shape := []int{1, 1, 1}
	for i, axis := range a.axes {
		shape[strings.IndexRune(imageAxes, axis)] = a.stored[i]
	}
	return shape
}

// places returns where in a row each number of an input lies, given the steps along the stored sides.
func (a arrangement) places(strides []int) []int {
	shape, steps := []int{1, 1, product(a.shape)}, []int{0, 0, slices.Max(append(strides, 1))}
	if a.axes != "" {
		shape, steps = a.image(), make([]int, 3)
		for i, axis := range a.axes {
			steps[strings.IndexRune(imageAxes, axis)] = strides[i]
		}
	}
	places := make([]int, 0, product(shape))
	for c := range shape[0] {
		for y := range shape[1] {
			for x := range shape[2] {
				places = append(places, c*steps[0]+y*steps[1]+x*steps[2])
			}
		}
	}
	return places
}
