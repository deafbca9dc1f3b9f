package gpu

import "github.com/gengap/gengap/internal/engine/ops"

// Each op of a convolution is a matrix product with the unfolded patches of some
// images at a time, [places, taps·channels].

// mostPatchFloats bounds the scratch for patches, unless one image needs more.
var mostPatchFloats = 1 << 25

// geometry returns the kernels' Window.
func geometry(w ops.Window) (g [9]int32) {
	for i, n := range [...]int{w.H, w.W, w.C, w.KH, w.KW, w.Stride, w.Pad, w.OH, w.OW} {
		g[i] = int32(n)
	}
	return g
}

// A group is a run of images, with their parts of the convolution's input and output.
type group struct {
	ops.Window
	places, depth   int // the rows and columns of its patches
	patches, inputs floats
	outputs         floats
}

func (c call) groups(f ops.Filters, inputs, outputs floats) (all []group) {
	depth, places, image := f.Taps()*f.C, f.OH*f.OW, f.H*f.W*f.C
	size := min(f.N, max(1, mostPatchFloats/(places*depth)))
	patches := c.borrow(patchScratch, size*places*depth)
	for from := 0; from < f.N; from += size {
		to := min(from+size, f.N)
		all = append(all, group{
			f.Window, (to - from) * places, depth, patches.slice(0, (to-from)*places*depth),
			inputs.slice(from*image, to*image), outputs.slice(from*places*f.F, to*places*f.F),
		})
	}
	return all
}

// rearrange launches fold or unfold, on four channels at a time if it can.
func (c call) rearrange(kernel string, out, in floats, w ops.Window) {
	count := out.n
	if w.C%4 == 0 && (out.at|in.at)%16 == 0 {
		kernel, count, w.C = kernel+"_quads", count/4, w.C/4
	}
	c.launch(kernel, count, out, in, geometry(w))
}

func (c call) conv(f ops.Filters, relu bool) {
	for _, g := range c.groups(f, c.in[0], c.out) {
		c.rearrange("unfold", g.patches, g.inputs, g.Window)
		c.multiply(product{MatMulOp: ops.MatMulOp{M: g.places, N: f.F, K: g.depth}, c: g.outputs, a: g.patches, b: c.in[1]})
	}
	c.finish(f.F, relu)
}

func (c call) convGradInput(f ops.Filters) {
	for _, g := range c.groups(f, c.out, c.in[0]) {
		c.multiply(product{MatMulOp: ops.MatMulOp{M: g.places, N: g.depth, K: f.F, TransB: true}, c: g.patches, a: g.outputs, b: c.in[1]})
		c.rearrange("fold", g.inputs, g.patches, g.Window)
	}
}

// The filters' gradient is small and its sums are long, which would leave most of a
// GPU idle. So the places are split into parts, whose products are then added.
const (
	leastPartPlaces = 128
	mostPartFloats  = 1 << 21
)

func (c call) convGradWeight(f ops.Filters) {
	groups := c.groups(f, c.in[0], c.in[1])
	parts := max(1, min(groups[0].places/leastPartPlaces, mostPartFloats/c.out.n, longestSum))
	partial := c.borrow(partScratch, parts*c.out.n)
	for i, g := range groups {
		c.rearrange("unfold", g.patches, g.inputs, g.Window)
		add := func(from, places, count int, accumulate bool) {
			if places > 0 {
				c.multiply(product{
					MatMulOp: ops.MatMulOp{M: g.depth, N: f.F, K: places, TransA: true}, count: count, accumulate: accumulate,
					c: partial, a: g.patches.from(from * g.depth), b: g.outputs.from(from * f.F),
				})
			}
		}
		add(0, g.places/parts, parts, i > 0)
		add(g.places/parts*parts, g.places%parts, 1, true)
	}
	c.reduce(c.out, partial, ops.Span{Outer: 1, N: parts, Inner: c.out.n}, false)
}
