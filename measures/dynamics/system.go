// Package dynamics measures the linear systems inside state-space models, and neural ODEs.
//
// The norms are also methods of [DenseSystem], [DiagonalSystem] and [LPVSystem], which need
// no network. A system that is not stable has no norm, and the error then matches
// [measures.ErrUndefined].
package dynamics

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

const (
	// An impulse response is summed until the rest is proven to be at most this fraction of the sum.
	tailFraction = 1e-7
	// longestResponse is the most steps that are summed. It is enough for a spectral radius of 1 − 10⁻⁵.
	longestResponse = 1 << 22
	// unitCircle is the radius from which a pole may lie on the circle, but for rounding.
	unitCircle = 1 - 1e-12
)

// An Interval holds a norm whose series was cut off. It allows for all that was left out,
// and not for rounding.
type Interval struct{ Low, High float64 }

// include makes the interval that of the larger of two norms.
func (i *Interval) include(other Interval) {
	i.Low, i.High = max(i.Low, other.Low), max(i.High, other.High)
}

func checkStable(radius float64) error {
	if radius >= unitCircle {
		return measures.Undefined("the system is not stable: its spectral radius is %.9g", radius)
	}
	return nil
}

var (
	errNotFinite = measures.Undefined("the system holds a number that is not finite")
	errOverflow  = measures.Undefined("it is beyond the range of a float64")
)

// checkRange returns a result, unless it overflowed.
func checkRange(x float64) (float64, error) {
	if !kernel.Finite(x) {
		return 0, errOverflow
	}
	return x, nil
}

// A shaped is a real or complex matrix.
type shaped interface{ Dims() (rows, cols int) }

// sizeOf returns the size of a matrix, which is 0×0 for nil.
func sizeOf[M interface {
	shaped
	comparable
}](m M) [2]int {
	var none M
	if m == none {
		return [2]int{}
	}
	rows, cols := m.Dims()
	return [2]int{rows, cols}
}

// checkSizes fails unless matrices of these sizes make a system. D may be 0×0.
func checkSizes(a, b, c, d [2]int) error {
	if min(a[0], b[1], c[0]) == 0 || a[1] != a[0] || b[0] != a[0] || c[1] != a[0] {
		return fault.Inputf("A is %v, B is %v and C is %v; they must be [states states], [states inputs] and [outputs states], and not empty", a, b, c)
	}
	if want := [2]int{c[0], b[1]}; d != want && d != [2]int{} {
		return fault.Inputf("D is %v, but the system's outputs and inputs make %v", d, want)
	}
	return nil
}

// checkFinite skips matrices that are nil or empty.
func checkFinite(matrices ...*mat.Dense) error {
	for _, m := range matrices {
		for i := range sizeOf(m)[0] {
			for _, x := range m.RawRowView(i) {
				if !kernel.Finite(x) {
					return errNotFinite
				}
			}
		}
	}
	return nil
}

// directOf returns a copy of D, or zeros if there is none.
func directOf(d *mat.Dense, outputs, inputs int) *mat.Dense {
	if sizeOf(d)[0] == 0 {
		return mat.NewDense(outputs, inputs, nil)
	}
	return mat.DenseCopyOf(d)
}

// rowMajor views a matrix that is stored without gaps.
func rowMajor(m *mat.Dense) kernel.Matrix[float64] {
	return kernel.RowMajor(m.RawMatrix().Data, m.RawMatrix().Rows, m.RawMatrix().Cols)
}

// infNorm is the largest absolute row sum: a matrix's gain from ℓ∞ to ℓ∞.
func infNorm(m *mat.Dense) float64 { return m.Norm(math.Inf(1)) }
