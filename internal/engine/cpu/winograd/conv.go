package winograd

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A Conv computes a convolution in two stages: Filters, and then Outputs.
type Conv struct {
	// Strips is the number of rows of tiles in all the images, and Group how many are taken at once.
	Strips, Group    int
	in, filters, out *tiling
	products         *kernel.Batch
}

// NewConv plans a convolution that Suits. Its outputs have a bias added, and then may go through ReLU.
func NewConv(f ops.Filters, relu bool) *Conv {
	down, across := ceil(f.OH, tileSize), ceil(f.OW, tileSize)
	c := &Conv{Strips: f.N * down}
	c.Group = stripsInGroup(f, c.Strips, across)
	v, u, m := kernel.NewBlocked(points, c.Group*across, f.C), kernel.NewBlocked(points, f.C, f.F), kernel.NewBlocked(points, c.Group*across, f.F)
	v.Stride = max(v.Stride, m.Stride)
	m.Stride = v.Stride
	last := kernel.ToBiased
	if relu {
		last = kernel.ToReLU
	}
	c.in = newTiling(images(f.H, f.W, f.C, f.Top, down, across), v, kernel.FromInput, kernel.FromInput)
	c.filters = newTiling(filters(f.C, f.F), u, kernel.FromFilter, kernel.FromFilter)
	c.out = newTiling(images(f.OH, f.OW, f.F, 0, down, across), m, last, kernel.ToOutput)
	c.products = kernel.NewBatch(m, v, u, false)
	return c
}

// FiltersLen returns the size of the transformed filters.
func (c *Conv) FiltersLen() int { return c.filters.matrices.Len() }

// WorkLen returns the size of the working memory that either stage needs.
func (c *Conv) WorkLen() int {
	return max(c.filters.sheetLen(), c.in.matrices.Len()+c.in.matrices.Stride+c.in.sheetLen()+c.out.sheetLen()+c.out.line)
}

// Filters transforms the weights of input channels from … to−1.
func (c *Conv) Filters(transformed, weights, work []float32, from, to int) {
	sheet := work[:c.filters.sheetLen()]
	clear(sheet)
	c.filters.load(transformed, from, weights, sheet, from, to)
}

// Outputs computes strips from … to−1 of y. The bias may be nil.
func (c *Conv) Outputs(y, x, transformed, bias, work []float32, from, to int) {
	clear(work[:c.WorkLen()])
	// Each product overwrites the left factor of the one before, which is still in the cache.
	m := carve(&work, c.in.matrices.Len()+c.in.matrices.Stride)
	v := m[c.in.matrices.Stride:]
	inSheet, outSheet, biases := carve(&work, c.in.sheetLen()), carve(&work, c.out.sheetLen()), carve(&work, c.out.line)
	for pixel := range c.out.w {
		copy(biases[pixel*c.out.c:], bias)
	}
	for ; from < to; from += c.Group {
		end := min(from+c.Group, to)
		c.in.load(v, 0, x, inSheet, from, end)
		c.products.Run(m, v, transformed, c.in.c, false, [2][]float32{c.in.within(x, end, min(end+c.Group, to)), c.out.within(y, from, end)})
		c.out.store(y, m, outSheet, biases, from, end)
	}
}
