package nn

import (
	"cmp"
	"errors"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
)

var errNotImages = errors.New("it takes images, and its input is a flat row of numbers")

// each returns a pair of lengths in which a default stands for every 0.
func each(given [2]int, height, width int) [2]int {
	return [2]int{cmp.Or(given[0], height), cmp.Or(given[1], width)}
}

// A padding holds the three ways in which a convolution or a pooling may be given one.
type padding struct {
	even   int
	uneven [4]int // top, left, bottom, right
	same   bool
}

func (p padding) check() error {
	if uneven := p.uneven != [4]int{}; p.even != 0 && uneven || p.same && (p.even != 0 || uneven) {
		return errors.New("only one of Pad, Pads and Same may be set")
	}
	return nil
}

// around returns a geometry with this padding, for inputs of a shape.
func (p padding) around(g ops.Geometry, input []int) ops.Geometry {
	in := linear.ImageOf(input)
	g.Before, g.After = each([2]int(p.uneven[:2]), p.even, p.even), each([2]int(p.uneven[2:]), p.even, p.even)
	for axis, n := range [2]int{in.Height, in.Width} {
		if stride := g.Stride[axis]; p.same && stride > 0 {
			total := max(0, (n-1)/stride*stride+g.Extent(axis)-n)
			g.Before[axis], g.After[axis] = total/2, total-total/2
		}
	}
	return g
}

// windowSettings gives the size, the stride and the padding only if those three describe the geometry.
func windowSettings(g ops.Geometry, options Layer) kind.Settings {
	if !g.Plain() {
		return kind.Settings{Options: options}
	}
	return kind.Settings{Size: g.Size[0], Stride: g.Stride[0], Pad: g.Before[0], Options: options}
}
