package data

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
)

// A layout is the options that say how a file's numbers become one input.
type layout struct {
	Shape string `json:"shape,omitempty"`
	Axes  string `json:"axes,omitempty"`
}

func (o Options) layout() layout { return layout{o.Shape, o.Axes} }

// axisOrders are the orders in which a file may have an image's axes.
var axisOrders = []string{"hw", "wh", "chw", "cwh", "hwc", "whc"}

func (l layout) check() error {
	if l.Axes != "" && !slices.Contains(axisOrders, l.Axes) {
		return fault.Inputf("the axes must be one of %s, not %q", strings.Join(axisOrders, ", "), l.Axes)
	}
	if l.Shape != "" && l.sides() == nil {
		return fault.Inputf("the shape must be channels, height and width, as in 3x32x32, or one number of features; not %q", l.Shape)
	}
	return limit.Features.Check("an input of shape "+l.Shape, l.sides()...)
}

// sides returns the shape, or nil if there is none.
func (l layout) sides() (sides []int) {
	for word := range strings.SplitSeq(strings.NewReplacer("×", "x", "X", "x", ",", "x").Replace(l.Shape), "x") {
		side, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || side < 1 {
			return nil
		}
		sides = append(sides, side)
	}
	if len(sides) != 1 && len(sides) != 3 {
		return nil
	}
	return sides
}

// suits returns an error for a layout that the reader of a corpus had no use for.
func (l layout) suits(c *corpus) error {
	switch {
	case l.Shape != c.layout.Shape:
		return fault.Inputf("a shape is for arrays, tables and folders of pictures, and %s is none", c.name)
	case l.Axes != c.layout.Axes:
		return fault.Inputf("an order of axes is for IDX and NumPy files, and %s is neither", c.name)
	}
	return nil
}
