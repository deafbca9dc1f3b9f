package trainer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

// A law is that of a symmetric random vector X, given as u ↦ −ln E exp(i⟨u, X⟩).
type law func(u []float64) float64

// independent has stable coordinates: Σ |scale·uᵢ|^α.
func independent(alpha, scale float64) law {
	return func(u []float64) (sum float64) {
		for _, x := range u {
			sum += math.Pow(math.Abs(scale*x), alpha)
		}
		return sum
	}
}

// isotropic is ‖scale·u‖^α.
func isotropic(alpha, scale float64) law {
	return func(u []float64) float64 { return math.Pow(independent(2, scale)(u), alpha/2) }
}

func gaussian(variance float64) law { return independent(2, math.Sqrt(variance/2)) }

// plus is the law of the sum of two independent vectors.
func (l law) plus(m law) law { return func(u []float64) float64 { return l(u) + m(u) } }

// beside is the law of two independent vectors end to end, the first n long.
func (l law) beside(n int, m law) law {
	return func(u []float64) float64 { return l(u[:n]) + m(u[n:]) }
}

// along returns the characteristic function at size·u.
func (l law) along(u []float64, size float64) float64 {
	scaled := slices.Clone(u)
	for i := range scaled {
		scaled[i] *= size
	}
	return math.Exp(-l(scaled))
}

// reach returns the size at which along falls to a level.
func (l law) reach(u []float64, level float64) float64 {
	low, high := 1e-9, 1e9
	for range 20 {
		if middle := math.Sqrt(low * high); l.along(u, middle) > level {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// directions returns each axis, the diagonal, and some that are drawn at random.
func directions(width int) [][]float64 {
	var all [][]float64
	for axis := range width {
		all = append(all, make([]float64, width))
		all[axis][axis] = 1
	}
	if width == 1 {
		return all
	}
	source := rand.New(rand.NewPCG(0, 0))
	for range 4 {
		u := make([]float64, width)
		for i := range u {
			u[i] = source.NormFloat64()
		}
		all = append(all, u)
	}
	return append(all, slices.Repeat([]float64{1}, width))
}

// check cuts a sample into vectors of some width, and wants their empirical
// characteristic function within five standard errors of the law's. With φ the
// latter, cos⟨u, X⟩ has the variance (1 + φ(2u))/2 − φ(u)², and the sine (1 − φ(2u))/2.
func (l law) check(t *testing.T, sample []float32, width int) {
	t.Helper()
	n := float64(len(sample) / width)
	for _, u := range directions(width) {
		projections := project(sample, u)
		for _, level := range []float64{0.9, 0.5, 0.15} {
			size, cosines, sines := l.reach(u, level), 0.0, 0.0
			for _, x := range projections {
				sin, cos := math.Sincos(size * x)
				cosines, sines = cosines+cos/n, sines+sin/n
			}
			want, twice := l.along(u, size), l.along(u, 2*size)
			realError, imaginaryError := math.Sqrt(((1+twice)/2-want*want)/n), math.Sqrt((1-twice)/2/n)
			if !testutil.Near(cosines, want, 5*realError) || !testutil.Near(sines, 0, 5*imaginaryError) {
				t.Fatalf("at %.3g·%.2f it is %.4f%+.4fi, want %.4f ± %.4f", size, u, cosines, sines, want, 5*realError)
			}
		}
	}
}

func project(sample []float32, u []float64) []float64 {
	projections := make([]float64, len(sample)/len(u))
	for j, weight := range u {
		for i := 0; i < len(projections) && weight != 0; i++ {
			projections[i] += weight * float64(sample[i*len(u)+j])
		}
	}
	return projections
}
