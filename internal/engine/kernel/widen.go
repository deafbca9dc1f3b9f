package kernel

import (
	"math"
	"slices"
)

// Widen appends values to dst as float64, and reports whether all of them are finite.
func Widen(dst []float64, values []float32) (_ []float64, finite bool) {
	dst, finite = slices.Grow(dst, len(values)), true
	for _, v := range values {
		dst = append(dst, float64(v))
		finite = finite && math.Abs(float64(v)) <= math.MaxFloat32
	}
	return dst, finite
}
