package nn

import (
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A complexNode is a complex array as two real ones. In its products, the second factor
// may have only the last axes of the first.
type complexNode struct{ re, im *gorgonia.Node }

// polar returns exp(−decay + i·phase).
func polar(decay, phase *gorgonia.Node) complexNode {
	return complexNode{ops.Cos(phase), ops.Sin(phase)}.scaled(ops.Exp(ops.Scale(decay, -1)))
}

// oneMinusExp returns 1 − exp(−decay), to full precision however small the decay.
func oneMinusExp(decay *gorgonia.Node) *gorgonia.Node {
	t := ops.Tanh(ops.Scale(decay, 0.5))
	return ops.Div(t, ops.Affine(t, 0.5, 0.5))
}

func (z complexNode) scaled(by *gorgonia.Node) complexNode {
	return complexNode{ops.Mul(z.re, by), ops.Mul(z.im, by)}
}

func (z complexNode) times(w complexNode) complexNode {
	return complexNode{ops.Sub(ops.Mul(z.re, w.re), ops.Mul(z.im, w.im)), ops.Add(ops.Mul(z.re, w.im), ops.Mul(z.im, w.re))}
}

// stacked returns [2, elements], as a scan takes its poles.
func (z complexNode) stacked() *gorgonia.Node {
	return ops.Reshape(ops.Concat(0, z.re, z.im), 2, ops.Size(z.re.Shape()))
}

// realPart returns the real weights that take a scan's states x to Re Σ z·x.
func (z complexNode) realPart() *gorgonia.Node { return ops.Concat(0, z.re, ops.Scale(z.im, -1)) }
