package ops

import "math"

// channels is Window.each for every channel, with the indices of elements.
func (w Window) channels(visit func(out, in int, tap float64)) {
	w.each(func(out, in, tap int) {
		for c := range w.C {
			visit(out*w.C+c, in*w.C+c, float64(tap))
		}
	})
}

// PoolMax takes the largest value in each patch.
type PoolMax struct{ Window }

func (p PoolMax) eval(out []float64, in [][]float64) {
	Fill{math.Inf(-1)}.eval(out, nil)
	p.channels(func(o, i int, _ float64) { out[o] = max(out[o], in[0][i]) })
}

func (p PoolMax) derive(_ int, in []*Node, y, g *Node) *Node {
	return apply(PoolScatter(p), p.inShape(), g, apply(PoolIndex(p), y.Shape(), in[0], y))
}

// PoolIndex is the argmax of each patch. Its inputs are the images x and their maxima y. It gives the
// first tap at which x equals y, or 0 if there is none.
type PoolIndex struct{ Window }

func (p PoolIndex) eval(out []float64, in [][]float64) {
	found := make([]bool, len(out))
	p.channels(func(o, i int, tap float64) {
		if !found[o] && in[0][i] == in[1][o] {
			out[o], found[o] = tap, true
		}
	})
}

func (PoolIndex) differentiable() int                     { return 0 }
func (PoolIndex) derive(int, []*Node, *Node, *Node) *Node { return nil }

// PoolScatter is the gradient of PoolMax. It adds each element of its first input to one tap of that
// element's patch, in images of zeros. The second input, a PoolIndex, says which tap.
type PoolScatter struct{ Window }

func (p PoolScatter) eval(out []float64, in [][]float64) {
	p.channels(func(o, i int, tap float64) {
		if in[1][o] == tap {
			out[i] += in[0][o]
		}
	})
}

func (PoolScatter) differentiable() int { return 1 }

func (p PoolScatter) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(PoolGather(p), p.outShape(p.C), g, in[1])
}

// PoolGather is the transpose of PoolScatter. It takes from each patch the tap that the second input
// names.
type PoolGather struct{ Window }

func (p PoolGather) eval(out []float64, in [][]float64) {
	p.channels(func(o, i int, tap float64) {
		if in[1][o] == tap {
			out[o] = in[0][i]
		}
	})
}

func (PoolGather) differentiable() int { return 1 }

func (p PoolGather) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(PoolScatter(p), p.inShape(), g, in[1])
}

// PoolSum adds up each patch.
type PoolSum struct{ Window }

func (p PoolSum) eval(out []float64, in [][]float64) {
	p.channels(func(o, i int, _ float64) { out[o] += in[0][i] })
}

func (p PoolSum) derive(_ int, _ []*Node, _, g *Node) *Node {
	return apply(PoolBroadcast(p), p.inShape(), g)
}

// PoolBroadcast is the transpose of PoolSum. It adds each element to every tap of its patch.
type PoolBroadcast struct{ Window }

func (p PoolBroadcast) eval(out []float64, in [][]float64) {
	p.channels(func(o, i int, _ float64) { out[i] += in[0][o] })
}

func (p PoolBroadcast) derive(_ int, _ []*Node, _, g *Node) *Node {
	return apply(PoolSum(p), p.outShape(p.C), g)
}
