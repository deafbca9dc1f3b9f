package gpu

import "github.com/gengap/gengap/internal/engine/ops"

// Each op of a convolution is a matrix product with the unfolded patches (im2col) of a group of
// images. The patches form a matrix of [positions, taps·channels]. A grouped convolution has too few channels
// in a group for that, and has kernels of its own.

// maxPatchFloats bounds the scratch for patches, unless one image needs more.
var maxPatchFloats = 1 << 25

// geometry returns the kernels' Window.
func geometry(w ops.Window) (g [13]int32) {
	for i, n := range [...]int{w.H, w.W, w.C, w.KH, w.KW, w.SH, w.SW, w.DH, w.DW, w.Top, w.Left, w.OH, w.OW} {
		g[i] = int32(n)
	}
	return g
}

// A group is a range of images, with their parts of the convolution's input and output.
type group struct {
	ops.Window
	positions, depth int // the rows and columns of its patches
	patches, inputs  floats
	outputs          floats
}

func (c call) groups(f ops.Filters, inputs, outputs floats) (all []group) {
	depth, positions, image := f.Taps()*f.C, f.OH*f.OW, f.H*f.W*f.C
	size := min(f.N, max(1, maxPatchFloats/(positions*depth)))
	patches := c.borrow(patchScratch, size*positions*depth)
	for from := 0; from < f.N; from += size {
		to := min(from+size, f.N)
		all = append(all, group{
			f.Window, (to - from) * positions, depth, patches.slice(0, (to-from)*positions*depth),
			inputs.slice(from*image, to*image), outputs.slice(from*positions*f.F, to*positions*f.F),
		})
	}
	return all
}

// foldOrUnfold launches fold or unfold, on four channels at a time if it can.
func (c call) foldOrUnfold(kernel string, out, in floats, w ops.Window) {
	count := out.n
	if w.C%4 == 0 && (out.at|in.at)%16 == 0 {
		kernel, count, w.C = kernel+"_quads", count/4, w.C/4
	}
	c.launch(kernel, count, out, in, geometry(w))
}

func (c call) conv(f ops.Filters, relu bool) {
	if f.Groups > 1 {
		c.each("grouped_conv", c.in[0], c.in[1], geometry(f.Window), f.F, f.Groups)
		c.finish(f.F, relu)
		return
	}
	for _, g := range c.groups(f, c.in[0], c.out) {
		c.foldOrUnfold("unfold", g.patches, g.inputs, g.Window)
		c.multiply(product{MatMulOp: ops.MatMulOp{M: g.positions, N: f.F, K: g.depth}, c: g.outputs, a: g.patches, b: c.in[1]})
	}
	c.finish(f.F, relu)
}

func (c call) convGradInput(f ops.Filters) {
	if f.Groups > 1 {
		c.each("grouped_grad_input", c.in[0], c.in[1], geometry(f.Window), f.F, f.Groups)
		return
	}
	for _, g := range c.groups(f, c.out, c.in[0]) {
		c.multiply(product{MatMulOp: ops.MatMulOp{M: g.positions, N: g.depth, K: f.F, TransB: true}, c: g.patches, a: g.outputs, b: c.in[1]})
		c.foldOrUnfold("fold", g.inputs, g.patches, g.Window)
	}
}

// The filters' gradient is small and its sums are long, which would leave most of a
// GPU idle. So the positions are split into parts, whose products are then added.
const (
	minPartPositions = 128
	maxPartFloats    = 1 << 21
)

func (c call) convGradWeight(f ops.Filters) {
	if f.Groups > 1 {
		positions := f.N * f.OH * f.OW
		parts := max(1, min(positions/minPartPositions, maxPartFloats/c.out.n))
		partial := c.borrow(partScratch, parts*c.out.n)
		c.launch("grouped_grad_weight", partial.n, partial, c.in[0], c.in[1], geometry(f.Window), f.F, f.Groups, positions, parts)
		c.reduce(c.out, partial, ops.Span{Outer: 1, N: parts, Inner: c.out.n}, false)
		return
	}
	groups := c.groups(f, c.in[0], c.in[1])
	parts := max(1, min(groups[0].positions/minPartPositions, maxPartFloats/c.out.n, maxSumTerms))
	partial := c.borrow(partScratch, parts*c.out.n)
	for i, g := range groups {
		c.foldOrUnfold("unfold", g.patches, g.inputs, g.Window)
		add := func(from, positions, count int, accumulate bool) {
			if positions > 0 {
				c.multiply(product{
					MatMulOp: ops.MatMulOp{M: g.depth, N: f.F, K: positions, TransA: true}, count: count, accumulate: accumulate,
					c: partial, a: g.patches.from(from * g.depth), b: g.outputs.from(from * f.F),
				})
			}
		}
		add(0, g.positions/parts, parts, i > 0)
		add(g.positions/parts*parts, g.positions%parts, 1, true)
	}
	c.reduce(c.out, partial, ops.Span{Outer: 1, N: parts, Inner: c.out.n}, false)
}
