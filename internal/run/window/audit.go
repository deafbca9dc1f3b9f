package window

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

const auditTolerance = 2.5e-6 // a quarter of what is promised

// An audit computes three distances for each point directly, to foresee whether
// float32 will serve, and then to check it.
//
// Rounding errors are taken to be independent, but need not be: float32 drops a
// slow drift, such as weight decay's, from every sum that a large step shares,
// and what is lost grows with the square of the number of steps. A jump hides that
// from the pairs that span it, so stretches of every length and place are checked.
type audit struct {
	steps     int                   // between the window's points
	stretches []stretch             // the single steps first
	scratch   [][chunkWidth]float32 // for each worker
}

// A stretch is two points, and their squared distance so far.
type stretch struct {
	from, to int
	square   float64
}

// newAudit takes stretches of 1, 2, 4, … steps, each overlapping the next by half.
// Any longer stretch holds one of them that is at least a third as long.
func newAudit(s *scan) audit {
	a := audit{steps: len(s.steps) - 1, scratch: make([][chunkWidth]float32, s.threads)}
	for length := 1; length < len(s.steps); length *= 2 {
		for from := 0; from+length < len(s.steps); from += (length + 1) / 2 {
			a.stretches = append(a.stretches, stretch{from: from, to: from + length})
		}
	}
	return a
}

// add counts one chunk of every point.
func (a audit) add(ctx context.Context, chunk [][]float32) error {
	return parallel.For(ctx, len(a.scratch), len(a.stretches), func(worker, i int) {
		s, difference := &a.stretches[i], a.scratch[worker][:len(chunk[0])]
		subtract(difference, chunk[s.to], chunk[s.from])
		s.square += kernel.SumSquares(difference)
	})
}

// cancellingFraction returns the fraction of steps that lie in a stretch whose ends are
// too close for float32.
func (a audit) cancellingFraction() float64 {
	cancels, count := make([]bool, a.steps), 0
	for _, s := range a.stretches[a.steps:] {
		q := 0.0
		for _, step := range a.stretches[s.from:s.to] {
			q += step.square
		}
		for i := s.from; i < s.to && s.square < leastFraction*q; i++ {
			if !cancels[i] {
				cancels[i] = true
				count++
			}
		}
	}
	return float64(count) / float64(max(a.steps, 1))
}

// confirms reports whether every known distance that was checked is right.
func (a audit) confirms(result *mat.SymDense) bool {
	for _, s := range a.stretches {
		found, exact := result.At(s.from, s.to), math.Sqrt(s.square)
		if found != unknown && math.Abs(found-exact) > auditTolerance*found {
			return false
		}
	}
	return true
}

func forget(result *mat.SymDense) {
	for i := range result.SymmetricDim() {
		for j := i + 1; j < result.SymmetricDim(); j++ {
			result.SetSym(i, j, unknown)
		}
	}
}
