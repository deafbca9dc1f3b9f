package winograd

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A Gradient computes the gradient of a convolution's filters, from any range of strips.
type Gradient struct {
	// Strips is the number of rows of tiles in all the images, and Across the tiles in each.
	Strips, Across   int
	group            int
	in, out, filters *tiling
	products         *kernel.Batch
}

// NewGradient plans the gradient for a convolution that Suits.
func NewGradient(f ops.Filters) *Gradient {
	down, across := ceil(f.OH, tileSize), ceil(f.OW, tileSize)
	g := &Gradient{Strips: f.N * down, Across: across}
	g.group = stripsInGroup(f, g.Strips, across)
	v, m, u := kernel.NewBlocked(points, g.group*across, f.C), kernel.NewBlocked(points, g.group*across, f.F), kernel.NewBlocked(points, f.C, f.F)
	g.in = newTiling(images(f.H, f.W, f.C, f.Top, down, across), v, kernel.FromInput, kernel.FromInput)
	g.out = newTiling(images(f.OH, f.OW, f.F, 0, down, across), m, kernel.FromOutput, kernel.FromOutput)
	g.filters = newTiling(filters(f.C, f.F), u, kernel.ToFilter, kernel.ToFilter)
	g.products = kernel.NewBatch(u, v, m, true)
	return g
}

// WorkLen returns the size of the working memory that Part needs.
func (g *Gradient) WorkLen() (n int) {
	for _, t := range []*tiling{g.in, g.out, g.filters} {
		n += t.matrices.Len() + t.sheetLen()
	}
	return n
}

// Part sets dw to the gradient that strips first … to−1 give, from the input x and the output's gradient dy.
func (g *Gradient) Part(dw, x, dy, work []float32, first, to int) {
	v, m, u := carve(&work, g.in.matrices.Len()), carve(&work, g.out.matrices.Len()), carve(&work, g.filters.matrices.Len())
	inSheet, outSheet, filterSheet := carve(&work, g.in.sheetLen()), carve(&work, g.out.sheetLen()), carve(&work, g.filters.sheetLen())
	clear(inSheet)
	clear(outSheet)
	for from := first; from < to; from += g.group {
		end := min(from+g.group, to)
		next := min(end+g.group, g.Strips)
		g.in.load(v, 0, x, inSheet, from, end)
		g.out.load(m, 0, dy, outSheet, from, end)
		g.products.Run(u, v, m, (end-from)*g.in.across, from > first, [2][]float32{g.in.within(x, end, next), g.out.within(dy, end, next)})
	}
	g.filters.store(dw, u, filterSheet, nil, 0, g.in.c)
}
