package kernel

import "math"

// Finite reports whether x is neither NaN nor an infinity.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// SumSquares returns Σx², summed in float64.
func SumSquares[T Float](x []T) float64 {
	sum := 0.0
	if n := len(x) &^ 15; active.sumSquares != nil && sizeOf[T]() == 4 && n > 0 {
		for _, part := range active.sumSquares(address[float32](x), n) {
			sum += part
		}
		x = x[n:]
	}
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}

// AbsDistances sets dst[i] = Σ|a − b[i]|. Partial sums of at most 32 terms are taken in float32, and
// added up in float64.
func AbsDistances(dst *[4]float64, a []float32, b *[4][]float32) {
	*dst = [4]float64{}
	done := 0
	for active.absDistances != nil && len(a)-done >= 8 {
		n := min(256, (len(a)-done)&^7)
		var starts [4]*float32
		for i := range b {
			starts[i] = &b[i][done : done+n][0]
		}
		for i, part := range active.absDistances(&a[done], starts, n) {
			dst[i] += float64(part)
		}
		done += n
	}
	for i := range b {
		for j := done; j < len(a); j++ {
			dst[i] += math.Abs(float64(a[j]) - float64(b[i][j]))
		}
	}
}
