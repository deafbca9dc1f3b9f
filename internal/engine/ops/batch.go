package ops

import "slices"

// BatchMatMulOp is Count products of one form, whose matrices lie one after another.
type BatchMatMulOp struct {
	Each  MatMulOp
	Count int
}

// BatchMatMul multiplies the matrices in the last two axes of a and b, whose other axes must agree.
// Either factor may be transposed first.
func BatchMatMul(a *Node, transA bool, b *Node, transB bool) *Node {
	lead := a.Dims() - 2
	if lead < 0 || b.Dims() != a.Dims() || !slices.Equal(a.Shape()[:lead], b.Shape()[:lead]) {
		fail("shapes %v and %v are not equally many matrices", a.Shape(), b.Shape())
	}
	dims := func(x *Node, transposed bool) (rows, cols int) {
		if transposed {
			return x.Shape()[lead+1], x.Shape()[lead]
		}
		return x.Shape()[lead], x.Shape()[lead+1]
	}
	m, k := dims(a, transA)
	depth, n := dims(b, transB)
	if k != depth {
		fail("the matrices of shapes %v and %v cannot be multiplied", a.Shape(), b.Shape())
	}
	batch := a.Shape()[:lead]
	return apply(BatchMatMulOp{MatMulOp{m, n, k, transA, transB}, Size(batch)}, append(batch, m, n), a, b)
}

func (p BatchMatMulOp) eval(out []float64, in [][]float64) {
	e := p.Each
	for i := range p.Count {
		e.eval(out[i*e.M*e.N:], [][]float64{in[0][i*e.M*e.K:], in[1][i*e.K*e.N:]})
	}
}

func (p BatchMatMulOp) derive(i int, in []*Node, _, g *Node) *Node {
	a, b, transA, transB := in[0], in[1], p.Each.TransA, p.Each.TransB
	switch {
	case i == 0 && transA:
		return BatchMatMul(b, transB, g, true)
	case i == 0:
		return BatchMatMul(g, false, b, !transB)
	case transB:
		return BatchMatMul(g, true, a, transA)
	}
	return BatchMatMul(a, !transA, g, false)
}
