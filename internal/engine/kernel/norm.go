package kernel

// An Activation is a function f that the kernels of batch normalisation can apply on the way.
type Activation uint8

// The activations.
const (
	NoActivation   Activation = iota
	ReLUActivation            // leaky if it has a slope
	GELUActivation
	ReLUByOutput // ReLU in a backward pass that reads its derivative from its output
	activationCount
)

// A NormBlock is the work of one call of Normalise, CentredSums or Deviations. What a call does not use is nil.
type NormBlock[T Float] struct {
	Rows, Cols int
	// These have Rows×Cols elements. Out may be the same as another, and may not otherwise overlap it.
	Out, X, G, Addend, Y []T
	// These have one element for each column.
	Centre, Gain, Shift, AddendGain, Sum, Dot []T

	Activation Activation
	Slope      T
}

// A normFunc is one of those kernels in assembly. Its operands are a NormBlock's slices, in order.
type normFunc func(x [11]*float32, stride [11]int, rows, cols int, k [8]float32)

// run calls a kernel in assembly. It reports false if there is none for T.
func (b *NormBlock[T]) run(fast normFunc) bool {
	if fast == nil || sizeOf[T]() != 4 || b.Rows == 0 || b.Cols == 0 {
		return false
	}
	const tensors = 5
	var x [11]*float32
	var stride [11]int
	for i, operand := range [...][]T{b.Out, b.X, b.G, b.Addend, b.Y, b.Centre, b.Gain, b.Shift, b.AddendGain, b.Sum, b.Dot} {
		length := b.Cols
		if i < tensors {
			length, stride[i] = b.Rows*b.Cols, 4*b.Cols
		}
		if operand != nil {
			_ = operand[length-1] // Assembly checks no bounds.
			x[i] = address[float32](operand)
		}
	}
	fast(x, stride, b.Rows, b.Cols, [8]float32{float32(b.Slope)})
	return true
}

// count returns how many of some operands are set.
func count[T Float](operands ...[]T) (n int) {
	for _, operand := range operands {
		if operand != nil {
			n++
		}
	}
	return n
}

// normalised returns (X − Centre)·Gain + Shift for element i, which is in column j.
func (b *NormBlock[T]) normalised(i, j int) T { return (b.X[i]-b.Centre[j])*b.Gain[j] + b.Shift[j] }

// Normalise sets Out = f((X − Centre)·Gain + Shift + Addend·AddendGain). AddendGain, or both it and
// Addend, may be nil. The bits are those of taking the sum and f in passes of their own.
func Normalise[T Float](b *NormBlock[T]) {
	if b.run(active.normalise[b.Activation][count(b.Addend, b.AddendGain)]) {
		return
	}
	for row := range b.Rows {
		for j := range b.Cols {
			i := row*b.Cols + j
			z := b.normalised(i, j)
			if b.AddendGain != nil {
				z += T(b.Addend[i] * b.AddendGain[j]) //nolint:unconvert // the conversion forbids a fused multiply-add
			} else if b.Addend != nil {
				z += b.Addend[i]
			}
			switch b.Activation {
			case ReLUActivation:
				z = gate(z, z, b.Slope)
			case GELUActivation:
				z = gelu(z)
			}
			b.Out[i] = z
		}
	}
}

// CentredSums adds each row's h to Sum, and its h·(X − Centre) to Dot. With no activation, h is G. Otherwise
//
//	h = (G + Addend)·f′((X − Centre)·Gain + Shift),
//
// which is also written to Out. Addend may be nil, and for ReLUByOutput f′ is taken at Y.
func CentredSums[T Float](b *NormBlock[T]) {
	if b.run(active.centredSums[b.Activation][count(b.Addend)]) {
		return
	}
	for row := range b.Rows {
		for j := range b.Cols {
			i := row*b.Cols + j
			h, centred := b.G[i], b.X[i]-b.Centre[j]
			if b.Addend != nil {
				h += b.Addend[i]
			}
			switch b.Activation {
			case ReLUActivation:
				h = gate(h, b.normalised(i, j), b.Slope)
			case ReLUByOutput:
				h = gate(h, b.Y[i], b.Slope)
			case GELUActivation:
				h = T(h * geluSlope(b.normalised(i, j))) //nolint:unconvert // as in Normalise
			}
			if b.Activation != NoActivation {
				b.Out[i] = h
			}
			b.Sum[j] += h
			b.Dot[j] += h * centred
		}
	}
}

// Deviations adds each row's X − Centre to Sum, and the square of that to Dot.
func Deviations[T Float](b *NormBlock[T]) {
	if b.run(active.deviations) {
		return
	}
	for row := range b.Rows {
		for j, x := range b.X[row*b.Cols:][:b.Cols] {
			d := x - b.Centre[j]
			b.Sum[j] += d
			b.Dot[j] += d * d
		}
	}
}
