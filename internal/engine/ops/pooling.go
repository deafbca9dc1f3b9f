package ops

import "slices"

// A Pooling is a geometry without dilation, and what a pooling does at the edges. Its padding is shorter than the
// patch, so each patch has a pixel of the image. A maximum ignores the padding.
type Pooling struct {
	Geometry
	Ceil    bool // a last patch may reach beyond the padding, provided that it does not begin after the image
	SkipPad bool // a mean counts only the image's pixels, and not the padding
}

func unpadded(kh, kw, stride int) Pooling {
	g := Square(kh, stride, 0)
	g.Size[1] = kw
	return Pooling{Geometry: g}
}

// Covering returns the geometry on an image, with the padding lengthened as Ceil needs.
func (p Pooling) Covering(height, width int) Geometry {
	g := p.Geometry
	for axis, n := range [2]int{height, width} {
		next, end := g.Places(axis, n)*g.Stride[axis], g.Before[axis]+n // where one more patch would begin, and the image ends
		if beyond := next + g.Size[axis] - end - g.After[axis]; p.Ceil && beyond < g.Stride[axis] && next < end {
			g.After[axis] += beyond
		}
	}
	return g
}

// Divisors returns what the sum of each patch of an image is divided by to give its mean, in reading order.
func (p Pooling) Divisors(height, width int) (divisors []float64) {
	counted := func(axis, n, place int) int {
		start, from, to := place*p.Stride[axis]-p.Before[axis], -p.Before[axis], n+p.After[axis]
		if p.SkipPad {
			from, to = 0, n
		}
		return min(start+p.Size[axis], to) - max(start, from)
	}
	g := p.Covering(height, width)
	for y := range g.Places(0, height) {
		for x := range g.Places(1, width) {
			divisors = append(divisors, float64(counted(0, height, y)*counted(1, width, x)))
		}
	}
	return divisors
}

func (p Pooling) slide(x *Node) Window {
	w := slide(x, p.Geometry)
	if max(p.Before[0], p.After[0]) >= w.KH || max(p.Before[1], p.After[1]) >= w.KW || w.DH*w.DW != 1 {
		fail("a pooling cannot be dilated, and its padding must be narrower than its window of %d×%d", w.KH, w.KW)
	}
	return slide(x, p.Covering(w.H, w.W))
}

// Max returns each patch's largest value. In a tie the first gets the gradient, as in PyTorch.
func (p Pooling) Max(x *Node) *Node {
	w := p.slide(x)
	return apply(PoolMax{w}, w.outShape(w.C), x)
}

// Sum returns each patch's sum.
func (p Pooling) Sum(x *Node) *Node {
	w := p.slide(x)
	return apply(PoolSum{w}, w.outShape(w.C), x)
}

// Mean returns each patch's mean.
func (p Pooling) Mean(x *Node) *Node {
	sums, divisors := p.Sum(x), p.Divisors(x.Shape()[1], x.Shape()[2])
	if slices.Min(divisors) == slices.Max(divisors) {
		return Scale(sums, 1/divisors[0])
	}
	var factors []float64
	for _, d := range divisors {
		factors = append(factors, slices.Repeat([]float64{1 / d}, channelsOf(x))...)
	}
	return Reshape(ScaleColumns(Reshape(sums, x.Shape()[0], len(factors)), factors), sums.Shape()...)
}

// MaxPool is [Pooling.Max] without padding.
func MaxPool(x *Node, kh, kw, stride int) *Node { return unpadded(kh, kw, stride).Max(x) }

// SumPool is [Pooling.Sum] without padding.
func SumPool(x *Node, kh, kw, stride int) *Node { return unpadded(kh, kw, stride).Sum(x) }

// AvgPool is [Pooling.Mean] without padding.
func AvgPool(x *Node, kh, kw, stride int) *Node { return unpadded(kh, kw, stride).Mean(x) }
