package ops

import "github.com/gengap/gengap/internal/engine/kernel"

// MatMulOp multiplies an M×K matrix by a K×N one. Either may be stored transposed. A third input, if
// there is one, is a bias that is added to every row.
type MatMulOp struct {
	M, N, K        int
	TransA, TransB bool
}

// MatMul returns a·b + bias. The bias may be nil.
func MatMul(a, b, bias *Node) *Node { return product(a, false, b, false, bias) }

// Linear multiplies the last axis of x by a matrix, and adds a bias, which may be nil.
func Linear(x, weight, bias *Node) *Node {
	shape, last := x.Shape(), x.Dims()-1
	y := MatMul(Reshape(x, Size(shape[:last]), shape[last]), weight, bias)
	shape[last] = weight.Shape()[1]
	return Reshape(y, shape...)
}

func product(a *Node, transA bool, b *Node, transB bool, bias *Node) *Node {
	dims := func(x *Node, transposed bool) (rows, cols int) {
		if x.Dims() != 2 {
			fail("shape %v is not a matrix", x.Shape())
		}
		if transposed {
			return x.Shape()[1], x.Shape()[0]
		}
		return x.Shape()[0], x.Shape()[1]
	}
	m, k := dims(a, transA)
	depth, n := dims(b, transB)
	if k != depth {
		fail("matrices %v and %v cannot be multiplied", a.Shape(), b.Shape())
	}
	return apply(MatMulOp{m, n, k, transA, transB}, []int{m, n}, withBias(a, b, bias, n)...)
}

func withBias(x, w, bias *Node, outputs int) []*Node {
	if bias == nil {
		return []*Node{x, w}
	}
	if bias.Dims() != 1 || bias.Shape()[0] != outputs {
		fail("a bias of shape %v does not fit %d outputs", bias.Shape(), outputs)
	}
	return []*Node{x, w, bias}
}

// Factors views the first two inputs of a product as its M×K and K×N factors.
func Factors[T kernel.Float](p MatMulOp, a, b []T) (left, right kernel.Matrix[T]) {
	view := func(x []T, rows, cols int, transposed bool) kernel.Matrix[T] {
		if transposed {
			return kernel.RowMajor(x, cols, rows).T()
		}
		return kernel.RowMajor(x, rows, cols)
	}
	return view(a, p.M, p.K, p.TransA), view(b, p.K, p.N, p.TransB)
}

func (p MatMulOp) eval(out []float64, in [][]float64) {
	a, b := Factors(p, in[0], in[1])
	for i := range p.M {
		for j := range p.N {
			for k := range p.K {
				out[i*p.N+j] += a.Data[i*a.RowStride+k*a.ColStride] * b.Data[k*b.RowStride+j*b.ColStride]
			}
		}
	}
	addBias(out, in)
}

func addBias(out []float64, in [][]float64) {
	if len(in) == 3 {
		for i := range out {
			out[i] += in[2][i%len(in[2])]
		}
	}
}

func (p MatMulOp) derive(i int, in []*Node, _, g *Node) *Node {
	a, b := in[0], in[1]
	switch {
	case i == 0 && p.TransA:
		return product(b, p.TransB, g, true, nil)
	case i == 0:
		return product(g, false, b, !p.TransB, nil)
	case i == 1 && p.TransB:
		return product(g, true, a, p.TransA, nil)
	case i == 1:
		return product(a, !p.TransA, g, false, nil)
	}
	return SumAxes(g, 0, 1)
}

// Identity returns the identity matrix with as many rows as like.
func Identity(like *Node) *Node {
	n := like.Shape()[0]
	ones := apply(Fill{1}, []int{n}, like)
	spaced := apply(Pad{Span{n, n + 1, 1}, 0, 1}, []int{n * (n + 1)}, ones) // each 1 is followed by n zeros
	return Reshape(Slice(spaced, 0, 0, n*n), n, n)
}

// Transpose returns xᵀ. It costs a product, and so suits small matrices.
func Transpose(x *Node) *Node { return product(x, true, Identity(x), false, nil) }

// Gram returns x·xᵀ.
func Gram(x *Node) *Node { return product(x, false, x, true, nil) }
