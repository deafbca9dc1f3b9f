package ops

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// Unary applies a function of one operand, with constants K, to every element.
type Unary struct {
	Func kernel.Func
	K    [2]float64
}

func unary(f kernel.Func, x *Node) *Node { return apply(Unary{Func: f}, x.Shape(), x) }

// Affine returns scale·x + shift.
func Affine(x *Node, scale, shift float64) *Node {
	if scale == 1 && shift == 0 {
		return x
	}
	return apply(Unary{kernel.Affine, [2]float64{scale, shift}}, x.Shape(), x)
}

// Scale returns factor·x.
func Scale(x *Node, factor float64) *Node { return Affine(x, factor, 0) }

// StopGradient returns x as a constant, through which no derivative passes.
func StopGradient(x *Node) *Node { return unary(kernel.Copy, x) }

// Exp returns eˣ.
func Exp(x *Node) *Node { return unary(kernel.Exp, x) }

// Log returns ln x.
func Log(x *Node) *Node { return unary(kernel.Log, x) }

// Rsqrt returns 1/√x.
func Rsqrt(x *Node) *Node { return unary(kernel.Rsqrt, x) }

// Sigmoid returns 1/(1 + e⁻ˣ).
func Sigmoid(x *Node) *Node { return unary(kernel.Sigmoid, x) }

// Tanh returns tanh x.
func Tanh(x *Node) *Node { return unary(kernel.Tanh, x) }

// NormalCDF returns Φ(x).
func NormalCDF(x *Node) *Node { return unary(kernel.NormalCDF, x) }

func (u Unary) eval(out []float64, in [][]float64) {
	kernel.Map(u.Func, &kernel.Block[float64]{
		Rows: 1, Cols: len(out), X: [4]kernel.Operand[float64]{{Data: out}, {Data: in[0]}}, K: [8]float64{u.K[0], u.K[1]},
	})
}

func (u Unary) derive(_ int, in []*Node, y, g *Node) *Node {
	x := in[0]
	switch u.Func {
	case kernel.Copy:
		return nil
	case kernel.Affine:
		return Scale(g, u.K[0])
	case kernel.Exp:
		return Mul(g, y)
	case kernel.Log:
		return Div(g, x)
	case kernel.Rsqrt:
		return Mul(g, Scale(Div(y, x), -0.5))
	case kernel.Sigmoid:
		return Mul(g, Mul(y, Affine(y, -1, 1)))
	case kernel.Tanh:
		return Mul(g, Affine(Mul(y, y), -1, 1))
	default: // Φ′(x) = exp(−x²/2 − ln √2π)
		return Mul(g, Exp(Affine(Mul(x, x), -0.5, -math.Log(2*math.Pi)/2)))
	}
}

// Binary applies a function of two operands to every element. The second has
// the first's shape or the end of it, and is repeated as needed.
type Binary struct {
	Func kernel.Func
	K    float64
}

func binary(op Binary, a, b *Node) *Node {
	long, short := a.Shape(), b.Shape()
	if !endsWith(long, short) {
		fail("shape %v is not the end of shape %v", short, long)
	}
	if commutes := op.Func == kernel.Add || op.Func == kernel.Mul; commutes && len(short) == len(long) && unrepeated(a) != a {
		a, b = b, a
	}
	return apply(op, long, a, unrepeated(b))
}

func endsWith(long, short []int) bool {
	return len(short) <= len(long) && slices.Equal(long[len(long)-len(short):], short)
}

// unrepeated returns the row that x is copies of, or else x. A Binary needs no copies.
func unrepeated(x *Node) *Node {
	if r, ok := Of(x).(Repeat); ok && r.Outer == 1 && r.Inner > 1 && endsWith(x.Shape(), Children(x)[0].Shape()) {
		return Children(x)[0]
	}
	return x
}

// Add returns a + b.
func Add(a, b *Node) *Node { return binary(Binary{Func: kernel.Add}, a, b) }

// Sub returns a − b.
func Sub(a, b *Node) *Node { return binary(Binary{Func: kernel.Sub}, a, b) }

// Mul returns a·b.
func Mul(a, b *Node) *Node { return binary(Binary{Func: kernel.Mul}, a, b) }

// Div returns a/b.
func Div(a, b *Node) *Node { return binary(Binary{Func: kernel.Div}, a, b) }

func (op Binary) eval(out []float64, in [][]float64) {
	cols := len(in[1])
	kernel.Map(op.Func, &kernel.Block[float64]{
		Rows: len(out) / cols, Cols: cols, K: [8]float64{op.K},
		X: [4]kernel.Operand[float64]{{Data: out, Stride: cols}, {Data: in[0], Stride: cols}, {Data: in[1]}},
	})
}

func (op Binary) derive(i int, in []*Node, y, g *Node) *Node {
	a, b := in[0], in[1]
	if i == 0 {
		if op.Func == kernel.Add || op.Func == kernel.Sub {
			return g
		}
		return binary(op, g, b)
	}
	repeats := a.Dims() - b.Dims()
	switch op.Func {
	case kernel.Add:
		return SumAxes(g, 0, repeats)
	case kernel.Sub:
		return Scale(SumAxes(g, 0, repeats), -1)
	case kernel.Mul:
		return SumAxes(Mul(g, a), 0, repeats)
	default:
		return Scale(Div(SumAxes(Mul(g, y), 0, repeats), b), -1)
	}
}

// Gate multiplies its first input by a slope where the second is not positive.
type Gate struct{ Binary }

func (Gate) differentiable() int { return 1 }

func gate(x, by *Node, slope float64) *Node {
	return apply(Gate{Binary{kernel.Gate, slope}}, x.Shape(), x, by)
}

func (op Gate) derive(_ int, in []*Node, _, g *Node) *Node { return gate(g, in[1], op.K) }

// ReLUOp is ReLU, leaky if it has a slope. Its derivative at 0 is the slope.
type ReLUOp struct{ Slope float64 }

// ReLU returns x where it is positive, and slope·x elsewhere.
func ReLU(x *Node, slope float64) *Node {
	if !(slope >= 0) {
		fail("a leaky ReLU's slope cannot be %v", slope)
	}
	return apply(ReLUOp{slope}, x.Shape(), x)
}

func (r ReLUOp) eval(out []float64, in [][]float64) {
	Binary{kernel.Gate, r.Slope}.eval(out, [][]float64{in[0], in[0]})
}

// The output has the input's sign, and using it lets a plan drop the input.
func (r ReLUOp) derive(_ int, _ []*Node, y, g *Node) *Node {
	if spread, ok := Of(g).(PoolSpread); ok {
		// Only the maxima of y have a gradient, so it is enough to gate those.
		pooled, index := Children(g)[0], Children(g)[1]
		if from := Children(index); Of(index) == PoolIndex(spread) && from[0] == y {
			return apply(spread, g.Shape(), gate(pooled, from[1], r.Slope), index)
		}
	}
	return gate(g, y, r.Slope)
}

// Fill is a constant.
type Fill struct{ Value float64 }

// Filled returns a constant of like's shape.
func Filled(like *Node, value float64) *Node { return apply(Fill{value}, like.Shape(), like) }

func (f Fill) eval(out []float64, _ [][]float64) {
	for i := range out {
		out[i] = f.Value
	}
}

func (Fill) differentiable() int                     { return 0 }
func (Fill) derive(int, []*Node, *Node, *Node) *Node { return nil }
