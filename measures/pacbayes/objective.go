package pacbayes

import (
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// An objective is the graph of the bound's gradient. The posterior is measured
// in the prior's standard deviation s = unit·eʳ, one r for each tensor:
//
//	μ = μₚ + s·a,  σ = s·eᵇ,  KL = Σ (a² + e²ᵇ − 1)/2 − b.
//
// So one learning rate suits every layer and prior, and KL does not depend on r.
// Slices have a node for each parameter, nil where it is fixed.
type objective struct {
	*randomised
	a, b, r       []*ops.Node
	byA, byB, byR []*ops.Node // the gradients of KL − Σ weight·rightᵖᵒʷᵉʳ/power

	weight, power *ops.Node // inputs, for each row
	right         *ops.Node // each row's chance of being classified correctly
}

// groupSize returns how many rows of a training batch share their kernels: the
// gradient is unbiased for any number, and less noisy for a small one.
func groupSize(batch int) int {
	size := min(batch, 8)
	for batch%size != 0 {
		size--
	}
	return size
}

func newObjective(n *network.Network, batch int) (*objective, error) {
	r, err := newRandomised(n, batch, groupSize(batch))
	if err != nil {
		return nil, err
	}
	nodes := func() []*ops.Node { return make([]*ops.Node, len(n.Params)) }
	o := &objective{randomised: r, a: nodes(), b: nodes(), r: nodes(), byA: nodes(), byB: nodes(), byR: nodes()}
	return o, ops.Build(func() error {
		var by []*ops.Node
		for i, e := range n.Params {
			if isRandom(e) {
				o.parameterise(i, unit(e))
				by = append(by, o.a[i], o.b[i], o.r[i])
			}
		}
		logRight := o.logRight(o.outputs())
		o.weight, o.power, o.right = o.input(batch), o.input(batch), ops.Exp(logRight)
		slope := ops.Mul(ops.Scale(o.weight, -1), ops.Exp(ops.Mul(logRight, o.power)))
		gradients := ops.VJP(logRight, slope, by...)
		for i, e := range n.Params {
			if isRandom(e) {
				o.byA[i] = ops.Add(gradients[0], o.a[i])
				o.byB[i] = ops.Add(gradients[1], ops.Affine(square(ops.Exp(o.b[i])), 1, -1))
				o.byR[i], gradients = gradients[2], gradients[3:]
			}
		}
		return nil
	})
}

func (o *objective) parameterise(i int, unit float64) {
	shape := o.Params[i].Shape()
	o.a[i], o.b[i], o.r[i] = o.input(shape...), o.input(shape...), o.input(1)
	width := shape[len(shape)-1]
	s := ops.Reshape(ops.Broadcast(ops.Scale(ops.Exp(o.r[i]), unit), 1, width), width)
	o.mean[i] = ops.Add(o.Params[i], ops.Mul(o.a[i], s))
	o.sigma[i] = ops.Mul(ops.Exp(o.b[i]), s)
}

// logRight returns the logarithm of each row's chance that the true class has the
// largest of its Gaussian outputs. That chance is smooth, and its mean is exactly
// 1 − the 0-1 loss. It is Φ((m_y − m_k)/√(v_y + v_k)) for two classes, and for more
// Π Φ((z − m_k)/√v_k) over the others, with z the true class's output, drawn.
// Outputs that are not Gaussian are softened by a variance of 1.
func (o *objective) logRight(mean, variance *ops.Node) *ops.Node {
	if variance == nil {
		variance = ops.Filled(mean, 1)
	}
	classes := mean.Shape()[1]
	ofTruth := func(x *ops.Node) *ops.Node { return ops.SumAxes(ops.Mul(x, o.Target), 1, 2) }
	level, spread := ofTruth(mean), ofTruth(variance)
	if classes == 2 {
		variance = ops.Add(variance, ops.Broadcast(spread, 1, classes))
	} else {
		level = o.draw(level, root(spread))
	}
	lead := ops.Mul(ops.Sub(ops.Broadcast(level, 1, classes), mean), inverseRoot(variance))
	logBeats := ops.Log(ops.NormalCDF(clamp(lead, widestLead)))
	return ops.SumAxes(ops.Mul(logBeats, ops.Affine(o.Target, -1, 1)), 1, 2)
}

// widestLead keeps Φ above 0, and gradients out of the slow subnormal numbers.
const widestLead = 4.5

func clamp(x *ops.Node, limit float64) *ops.Node {
	below := ops.ReLU(ops.Affine(x, -1, limit), 0)
	return ops.Affine(ops.ReLU(ops.Affine(below, -1, 2*limit), 0), 1, -limit)
}
