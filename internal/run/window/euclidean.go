package window

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel/progress"
)

// unknown stands in the result for a distance that is still to be found.
const unknown = -1

// Euclidean returns ‖a − b‖₂ for the vectors of steps first … last, to within
// 1e-5 of its value; equal vectors are at distance exactly 0. Its bits depend
// neither on threads nor on whether the ring is in a file.
//
// Iterates lie too close together for ‖a‖² + ‖b‖² − 2a·b. Their distances come
// from the float32 Gram matrix of the increments, and those that it cannot vouch
// for, because steps cancel or overflow or an audit fails, are found again in
// float64. A device finds them all in float64.
func Euclidean(ctx context.Context, r *Ring, first, last, threads int) (*mat.SymDense, error) {
	s, err := newScan(r, first, last, threads)
	if err != nil {
		return nil, err
	}
	n := len(s.steps)
	result := mat.NewSymDense(n, nil)
	products := kernel.RowMajor(make([]float64, (n-1)*(n-1)), n-1, n-1)
	if r.device != nil {
		forget(result)
	} else if err := s.estimate(ctx, result, products); err != nil {
		return nil, err
	}
	if err := s.refine(ctx, result, products.Data); err != nil {
		return nil, err
	}
	return result, nil
}

// hopelessFraction is the fraction of cancelling steps above which float32 is not tried. Over half
// of the pairs would then be found again in float64, which costs twice as much for a pair.
const hopelessFraction = 0.75

// estimate sets the distances that float32 can vouch for, and marks the others as unknown.
func (s *scan) estimate(ctx context.Context, result *mat.SymDense, products kernel.Matrix[float64]) error {
	check, brief := newAudit(s), progress.With(ctx, func(int, int) {})
	if err := s.chunks(brief, s.steps, func(chunk [][]float32) error { return check.add(ctx, chunk) }); err != nil {
		return err
	}
	if check.cancellingFraction() > hopelessFraction {
		forget(result)
		return nil
	}
	increments := newGram[float32](s)
	err := s.chunks(ctx, s.steps, func(chunk [][]float32) error {
		return increments.add(ctx, products, chunk, func(i int) int { return i })
	})
	if err != nil {
		return err
	}
	sumIncrements(result, products)
	if !check.confirms(result) {
		forget(result)
	}
	return nil
}

// The limits of trust in a float32 Gram matrix. Its error in a squared distance
// d² is up to about 1e-6·Q, Q being the sum of the squared increments on the way.
const (
	leastFraction = 0.1   // d² must be at least this fraction of Q
	leastSquare   = 1e-20 // below this d², products may have underflowed
	// A path that keeps turning back may be in a cycle, whose rounding errors
	// repeat and so add up. With this many returns, d² must be twice as large.
	doublingReturns = 4
)

// sumIncrements sets each distance d(i, j)² = Σ products[a, b] over i ≤ a, b < j,
// or marks it as unknown. The sums run outward from each i, and so hold nothing
// from beyond the pair, such as a huge jump.
func sumIncrements(result *mat.SymDense, products kernel.Matrix[float64]) {
	n := products.Rows
	cross := make([]float64, n) // cross[b] = Σ products[a, b] over i ≤ a < b
	returned := make([]bool, n) // whether increment b ends near a point from i onward
	for i := n - 1; i >= 0; i-- {
		square, q, returns := 0.0, 0.0, 0.0
		for b := i; b < n; b++ {
			if b > i {
				cross[b] += products.Data[i*n+b]
			}
			own := products.Data[b*n+b]
			square = square + own + 2*cross[b]
			q += own
			returned[b] = returned[b] || square < leastFraction*q
			if returned[b] {
				returns++
			}
			distance := float64(unknown)
			if kernel.Finite(square) && square >= max(leastSquare, leastFraction*q*(1+returns/doublingReturns)) {
				distance = math.Sqrt(square)
			}
			result.SetSym(i, b+1, distance)
		}
	}
}
