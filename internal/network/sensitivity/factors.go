package sensitivity

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// Factors returns S(x) for f the sum of the outputs, one factor for each dense
// layer. Batch normalisation is refused, as a factor cannot hold its scale's contribution.
func Factors(described []measures.Layer, weights, statistics []measures.Tensor, x []float32) ([]measures.TangentFactor, error) {
	g := layers.New(nil, described)
	if err := g.Require(func(l layers.Layer) bool { return !l.IsNormalisation() },
		"the share of %s in the tangent sensitivity has no factored form"); err != nil {
		return nil, err
	}
	n, err := newNetwork(g, weights, statistics)
	if err != nil {
		return nil, err
	}
	input, err := n.appendInput(nil, x)
	if err != nil {
		return nil, err
	}
	p := newPass(n, 1)
	p.forward(n, kernel.RowMajor(input, 1, len(input)))
	deltas, jacobians := p.deltas(n), p.jacobians(n)
	factors := make([]measures.TangentFactor, len(n))
	for l, b := range n {
		delta, deltaFits := narrow(deltas[l], b.weight.Rows)
		jacobian, jacobianFits := narrow(jacobians[l], b.weight.Cols, n.features())
		if !deltaFits || !jacobianFits {
			return nil, measures.Undefined("the tangent sensitivity of %s overflows float32", b.name)
		}
		factors[l] = measures.TangentFactor{Layer: b.name, Delta: delta, Jacobian: jacobian}
	}
	return factors, nil
}

// deltas returns ∂f/∂(each dense layer's output) for the first row, as [1, out].
func (p *pass) deltas(n network) []matrix {
	deltas := make([]matrix, len(n))
	last := len(n) - 1
	deltas[last] = kernel.RowMajor(slices.Repeat([]float64{1}, n.outputs()), 1, n.outputs())
	for l := last; l >= 0; l-- {
		if l < last {
			p.product(&deltas[l], deltas[l+1], n[l+1].weight)
		}
		for i, u := range p.neuronsOf(l, 0) {
			deltas[l].Data[i] *= u.gain
		}
	}
	return deltas
}

// jacobians returns ∂(each dense layer's input)/∂x for the first row.
func (p *pass) jacobians(n network) []matrix {
	jacobians := make([]matrix, len(n))
	reshape(&jacobians[0], n.features(), n.features())
	for i := range n.features() {
		rowOf(jacobians[0], i)[i] = 1
	}
	for l, b := range n[:len(n)-1] {
		next := &jacobians[l+1]
		if l == 0 {
			*next = kernel.RowMajor(slices.Clone(b.weight.Data), b.weight.Rows, b.weight.Cols)
		} else {
			p.product(next, b.weight, jacobians[l])
		}
		for i, u := range p.neuronsOf(l, 0) {
			floats.Scale(u.gain, rowOf(*next, i))
		}
	}
	return jacobians
}

// narrow returns m as a float32 tensor, and whether that is finite.
func narrow(m matrix, shape ...int) (_ *tensor.Dense, finite bool) {
	values := make([]float32, len(m.Data))
	for i, v := range m.Data {
		values[i] = float32(v)
	}
	_, finite = kernel.Widen(m.Data[:0], values)
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values)), finite
}
