package ops

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The ops of this file treat each row of Cols elements, the last axis, on its own. Each comes with
// a second op for its gradient, which spares a training step several passes over memory.

// rowSums returns x with each element replaced by the sum of its row.
func rowSums(x *Node) *Node {
	last := x.Dims() - 1
	return Broadcast(SumAxes(x, last, last+1), last, x.Shape()[last])
}

// SoftmaxOp gives y = exp(Scale·x)/Σ exp(Scale·x). Scale is positive.
type SoftmaxOp struct {
	Cols  int
	Scale float64
}

// Softmax returns the softmax of scale·x over the last axis.
func Softmax(x *Node, scale float64) *Node {
	if !(scale > 0) {
		fail("a softmax cannot have the scale %v", scale)
	}
	return apply(SoftmaxOp{channelsOf(x), scale}, x.Shape(), x)
}

func (s SoftmaxOp) eval(out []float64, in [][]float64) {
	for at := 0; at < len(out); at += s.Cols {
		y, x := out[at:][:s.Cols], in[0][at:][:s.Cols]
		top := slices.Max(x)
		for j := range y {
			y[j] = math.Exp(s.Scale * (x[j] - top))
		}
		floats.Scale(1/floats.Sum(y), y)
	}
}

func (s SoftmaxOp) derive(_ int, _ []*Node, y, g *Node) *Node {
	return apply(SoftmaxGrad(s), y.Shape(), g, y)
}

// SoftmaxGrad takes g and a softmax y, and gives Scale·y·(g − Σ g·y).
type SoftmaxGrad SoftmaxOp

func (s SoftmaxGrad) eval(out []float64, in [][]float64) {
	for at := 0; at < len(out); at += s.Cols {
		g, y := in[0][at:][:s.Cols], in[1][at:][:s.Cols]
		dot := floats.Dot(g, y)
		for j := range y {
			out[at+j] = s.Scale * y[j] * (g[j] - dot)
		}
	}
}

func (s SoftmaxGrad) derive(i int, in []*Node, _, h *Node) *Node {
	g, y := in[0], in[1]
	if i == 0 { // the Jacobian is symmetric
		return apply(s, y.Shape(), h, y)
	}
	return Scale(Sub(Mul(h, Sub(g, rowSums(Mul(g, y)))), Mul(g, rowSums(Mul(h, y)))), s.Scale)
}

// StandardiseOp gives y = r·(x − mean), with r = 1/√(variance + Epsilon). The variance has no Bessel's correction.
type StandardiseOp struct {
	Cols    int
	Epsilon float64
}

// Standardise gives each row along the last axis the mean 0, and but for epsilon the variance 1.
func Standardise(x *Node, epsilon float64) *Node {
	if !(epsilon > 0 && epsilon <= math.MaxFloat32) {
		fail("epsilon must be a positive number, not %v", epsilon)
	}
	return apply(StandardiseOp{channelsOf(x), epsilon}, x.Shape(), x)
}

// row writes one row's y, and returns its r.
func (s StandardiseOp) row(y, x []float64) float64 {
	mean, variance := stat.Mean(x, nil), 0.0
	for _, v := range x {
		variance += (v - mean) * (v - mean) / float64(s.Cols)
	}
	r := 1 / math.Sqrt(variance+s.Epsilon)
	for j := range x {
		y[j] = r * (x[j] - mean)
	}
	return r
}

func (s StandardiseOp) eval(out []float64, in [][]float64) {
	for at := 0; at < len(out); at += s.Cols {
		s.row(out[at:], in[0][at:][:s.Cols])
	}
}

func (s StandardiseOp) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(StandardiseGrad(s), in[0].Shape(), g, in[0])
}

// StandardiseGrad takes g and x, and gives J·g = r·(g − mean g − y·mean(g·y)), where J is the
// Jacobian of the StandardiseOp of x.
type StandardiseGrad StandardiseOp

func (s StandardiseGrad) eval(out []float64, in [][]float64) {
	y := make([]float64, s.Cols)
	for at := 0; at < len(out); at += s.Cols {
		g, r := in[0][at:][:s.Cols], StandardiseOp(s).row(y, in[1][at:][:s.Cols])
		mean, along := stat.Mean(g, nil), floats.Dot(g, y)/float64(s.Cols)
		for j := range y {
			out[at+j] = r * (g[j] - mean - y[j]*along)
		}
	}
}

// J is symmetric, and with n columns ∂⟨h, J·g⟩/∂x = −r/n·(y·⟨h, J·g⟩ + J·h·⟨y, g⟩ + J·g·⟨y, h⟩).
func (s StandardiseGrad) derive(i int, in []*Node, jg, h *Node) *Node {
	g, x, n := in[0], in[1], float64(s.Cols)
	jh := apply(s, x.Shape(), h, x)
	if i == 0 {
		return jh
	}
	last, y := x.Dims()-1, Standardise(x, s.Epsilon)
	centred := Sub(x, Broadcast(MeanAxes(x, last, last+1), last, s.Cols))
	r := Rsqrt(Affine(SumAxes(Mul(centred, centred), last, last+1), 1/n, s.Epsilon))
	sum := Add(Mul(y, rowSums(Mul(h, jg))), Add(Mul(jh, rowSums(Mul(y, g))), Mul(jg, rowSums(Mul(y, h)))))
	return Mul(sum, Broadcast(Scale(r, -1/n), last, s.Cols))
}
