package kernel

import "math"

// A Func is an elementwise function of operands x0 … x3 and constants k0 … k7.
type Func uint8

// The elementwise functions.
const (
	Fill      Func = iota // x0 = k0
	Copy                  // x0 = x1
	Affine                // x0 = k0·x1 + k1
	Exp                   // x0 = exp x1
	Log                   // x0 = ln x1
	Rsqrt                 // x0 = 1/√x1
	Sigmoid               // x0 = 1/(1 + exp −x1)
	Tanh                  // x0 = tanh x1
	NormalCDF             // x0 = Φ(x1)
	Add                   // x0 = x1 + x2
	Sub                   // x0 = x1 − x2
	Mul                   // x0 = x1·x2
	Div                   // x0 = x1/x2
	Blend                 // x0 = k0·x1 + k1·x2
	Gate                  // x0 = k0·x1 if x2 ≤ 0, else x1
	Max                   // x0 = max(x1, x2), NaN if either is
	Mark                  // x0 = k0 if x1 = x2
	Route                 // x0 = x3 + x1 if x2 = k0, else x3
	Descend               // the optimisers' updates; see update.go
	Momentum
	Adam
	RMSProp
	funcCount
)

// operands returns how many operands the function has, x0 included.
func (f Func) operands() int {
	switch {
	case f == Fill:
		return 1
	case f < Add || f == Descend:
		return 2
	case f < Route || f == Momentum:
		return 3
	}
	return 4
}

// An Operand holds rows that begin Stride apart. With a stride of 0 one row
// stands for all.
type Operand[T Float] struct {
	Data   []T
	Stride int
}

// A Block is the work of one call of Map. An operand may be the same as x0, and
// may not otherwise overlap it.
type Block[T Float] struct {
	Rows, Cols int
	X          [4]Operand[T]
	K          [8]T
}

// A mapFunc is a Func in assembly. Strides are in bytes.
type mapFunc func(x [4]*float32, stride [4]int, rows, cols int, k [8]float32)

// Map applies a function to a block, row after row.
func Map[T Float](f Func, b *Block[T]) {
	if b.Rows <= 0 || b.Cols <= 0 {
		return
	}
	operands := b.X[:f.operands()]
	if fast := active.maps[f]; fast != nil && sizeOf[T]() == 4 {
		var x [4]*float32
		var stride [4]int
		for i, o := range operands {
			_, _ = o.Data[(b.Rows-1)*o.Stride], o.Data[(b.Rows-1)*o.Stride+b.Cols-1]
			x[i], stride[i] = address[float32](o.Data), 4*o.Stride
		}
		fast(x, stride, b.Rows, b.Cols, *address[[8]float32](b.K[:]))
		return
	}
	for row := range b.Rows {
		var x [4][]T
		for i, o := range operands {
			x[i] = o.Data[row*o.Stride:][:b.Cols]
		}
		switch {
		case f < Add:
			unaryPlain(f, x[0], x[1], &b.K)
		case f < Descend:
			binaryPlain(f, &x, &b.K)
		default:
			updatePlain(f, &x, &b.K)
		}
	}
}

func unaryPlain[T Float](f Func, dst, src []T, k *[8]T) {
	switch f {
	case Fill:
		for i := range dst {
			dst[i] = k[0]
		}
	case Copy:
		copy(dst, src)
	case Affine:
		for i, x := range src {
			dst[i] = k[0]*x + k[1]
		}
	default:
		curve := curves[f]
		for i, x := range src {
			dst[i] = T(curve(float64(x)))
		}
	}
}

var curves = [...]func(float64) float64{
	Exp:       math.Exp,
	Log:       math.Log,
	Rsqrt:     func(x float64) float64 { return 1 / math.Sqrt(x) },
	Sigmoid:   func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	Tanh:      math.Tanh,
	NormalCDF: func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
}

func binaryPlain[T Float](f Func, x *[4][]T, k *[8]T) {
	dst := x[0]
	for i, a := range x[1] {
		switch b := x[2][i]; f {
		case Add:
			dst[i] = a + b
		case Sub:
			dst[i] = a - b
		case Mul:
			dst[i] = a * b
		case Div:
			dst[i] = a / b
		case Blend:
			dst[i] = k[0]*a + k[1]*b
		case Gate:
			if b <= 0 {
				a = k[0]*a + 0 // adding 0 turns −0 into 0
			}
			dst[i] = a
		case Max:
			dst[i] = max(a, b)
		case Mark:
			if a == b {
				dst[i] = k[0]
			}
		case Route:
			if b != k[0] {
				a = 0
			}
			dst[i] = x[3][i] + a
		}
	}
}
