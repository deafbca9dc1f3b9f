package kernel

import "math"

// A rowFunc is an elementwise function of the matrices x and y, which also reads the numbers a, b and c
// that each row has for itself.
type rowFunc uint8

const (
	rowScale   rowFunc = iota // out = (x − a)·b
	rowExp                    // out = exp((x − a)·k)
	rowWeigh                  // out = (x − a)·k·y
	rowProject                // out = (x − a − y·b)·c
	rowFuncCount
)

// A rowKernel is a rowFunc in assembly. Its operands are out, x, y, a, b and c.
type rowKernel func(x [6]*float32, stride [6]int, rows, cols int, k [8]float32)

// Rows computes softmaxes and standardisations, and their gradients, whose formulas are in package ops.
// Each call takes whole rows, at most as many as NewRows was given, and few enough should stay in the cache.
// A row's bits depend on that row alone.
type Rows[T Float] struct {
	cols                   int
	a, b, c                []T // a number for each row
	terms, partial, turned []T
}

// NewRows returns the working memory for so many rows.
func NewRows[T Float](rows, cols int) *Rows[T] {
	return &Rows[T]{
		cols: cols, a: make([]T, rows), b: make([]T, rows), c: make([]T, rows),
		terms: Aligned[T](rows * cols), partial: Aligned[T](rows * cols), turned: Aligned[T](rows * min(cols, narrow)),
	}
}

// Softmax sets y to the softmax of scale·x.
func (r *Rows[T]) Softmax(y, x []T, scale T) {
	r.reduce(Max, r.a, x)
	r.apply(rowExp, y, x, x, scale)
	for i, sum := range r.reduce(Add, r.b, y) {
		r.a[i], r.b[i] = 0, 1/sum
	}
	r.apply(rowScale, y, y, y, 0)
}

// SoftmaxGrad takes g back through the softmax y.
func (r *Rows[T]) SoftmaxGrad(out, g, y []T, scale T) {
	r.dots(r.a, g, y)
	r.apply(rowWeigh, out, g, y, scale)
}

// Standardise sets y = (x − mean)/√(variance + epsilon). It leaves each row's factor in r.b.
func (r *Rows[T]) Standardise(y, x []T, epsilon T) {
	for i, sum := range r.reduce(Add, r.a, x) {
		r.a[i], r.b[i] = sum/T(r.cols), 1
	}
	r.apply(rowScale, y, x, x, 0)
	for i, squares := range r.dots(r.b, y, y) {
		r.a[i], r.b[i] = 0, 1/T(math.Sqrt(float64(squares/T(r.cols)+epsilon)))
	}
	r.apply(rowScale, y, y, y, 0)
}

// StandardiseGrad takes g back through the standardisation of x. out must overlap neither.
func (r *Rows[T]) StandardiseGrad(out, g, x []T, epsilon T) {
	r.Standardise(out, x, epsilon)
	copy(r.c, r.b)
	r.reduce(Add, r.a, g)
	for i, dot := range r.dots(r.b, g, out) {
		r.a[i], r.b[i] = r.a[i]/T(r.cols), dot/T(r.cols)
	}
	r.apply(rowProject, out, g, out, 0)
}

// dots sets dst to each row's Σ x·y, and returns the part that it has set.
func (r *Rows[T]) dots(dst, x, y []T) []T {
	Map(Mul, &Block[T]{Rows: 1, Cols: len(x), X: [4]Operand[T]{{Data: r.terms}, {Data: x}, {Data: y}}})
	return r.reduce(Add, dst, r.terms[:len(x)])
}

// narrow is the width from which reduce transposes, as a row no longer fills a vector when it is folded.
const narrow = 16

// reduce sets dst to each row's sum or maximum, and returns the part that it has set. It folds the right half
// of every row onto the left until one column is left. So it needs only elementwise kernels, and sums pairwise.
func (r *Rows[T]) reduce(f Func, dst, x []T) []T {
	rows, n, stride := len(x)/r.cols, r.cols, (r.cols+1)/2
	from, to := Operand[T]{x, n}, Operand[T]{r.partial, stride}
	for ; n > narrow; n, from = (n+1)/2, to {
		if n == r.cols && n%2 == 1 { // the middle column has no partner
			Map(Copy, &Block[T]{Rows: rows, Cols: 1, X: [4]Operand[T]{{to.Data[n/2:], stride}, {x[n/2:], n}}})
		}
		Map(f, &Block[T]{Rows: rows, Cols: n / 2, X: [4]Operand[T]{to, from, {from.Data[(n+1)/2:], from.Stride}}})
	}
	Transpose(RowMajor(r.turned, n, rows), Matrix[T]{Data: from.Data, Rows: rows, Cols: n, RowStride: from.Stride, ColStride: 1})
	for ; n > 1; n = (n + 1) / 2 {
		Map(f, &Block[T]{Rows: 1, Cols: n / 2 * rows, X: [4]Operand[T]{{Data: r.turned}, {Data: r.turned}, {Data: r.turned[(n+1)/2*rows:]}}})
	}
	copy(dst, r.turned[:rows])
	return dst[:rows]
}

// apply runs a function on all rows. out may be x or y.
func (r *Rows[T]) apply(f rowFunc, out, x, y []T, k T) {
	rows := len(out) / r.cols
	_, _, _ = x[len(out)-1], y[len(out)-1], r.a[rows-1] // Assembly checks no bounds.
	if fast := active.rows[f]; fast != nil && sizeOf[T]() == 4 {
		at, row := address[float32, T], 4*r.cols
		fast([6]*float32{at(out), at(x), at(y), at(r.a), at(r.b), at(r.c)}, [6]int{row, row, row, 4, 4, 4}, rows, r.cols, [8]float32{float32(k)})
		return
	}
	for i := range rows {
		for j := i * r.cols; j < (i+1)*r.cols; j++ {
			switch centred := x[j] - r.a[i]; f {
			case rowScale:
				out[j] = centred * r.b[i]
			case rowExp:
				out[j] = T(math.Exp(float64(centred * k)))
			case rowWeigh:
				out[j] = centred * k * y[j]
			case rowProject:
				out[j] = (centred - y[j]*r.b[i]) * r.c[i]
			}
		}
	}
}
