package window

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// MeanAbsolute returns the mean over coordinates of |a − b|, for the vectors of
// steps first … last. Its bits depend neither on threads nor on whether the ring is in a file.
func MeanAbsolute(ctx context.Context, r *Ring, first, last, threads int) (*mat.SymDense, error) {
	s, err := newScan(r, first, last, threads)
	if err != nil {
		return nil, err
	}
	n := len(s.steps)
	sums := make([]float64, n*n)
	if r.device != nil {
		err = r.device.AbsoluteSums(ctx, sums, r.vectors(s.steps))
	} else {
		err = s.chunks(ctx, s.steps, func(chunk [][]float32) error {
			return s.eachStrip(ctx, n, func(_, from, to int) { addAbsolute(sums, chunk, from, to) })
		})
	}
	if err != nil {
		return nil, err
	}
	for i := range n {
		for j := i + 1; j < n; j++ {
			if !kernel.Finite(sums[i*n+j]) {
				return nil, notFinite(first+i, first+j)
			}
			sums[i*n+j] /= float64(r.width)
		}
	}
	return mat.NewSymDense(n, sums), nil
}

// cachedWidth keeps a strip's rows in the second cache while all others pass.
const cachedWidth = 1024

// addAbsolute adds Σ|chunk[i] − chunk[j]| to sums[i, j], for from ≤ j < to and i < j.
func addAbsolute(sums []float64, chunk [][]float32, from, to int) {
	var (
		others [4][]float32
		parts  [4]float64
	)
	for start := 0; start < len(chunk[0]); start += cachedWidth {
		end := min(start+cachedWidth, len(chunk[0]))
		for i := range to - 1 {
			row, rowSums := chunk[i][start:end], sums[i*len(chunk):]
			for j := max(from, i+1); j < to; j += len(others) {
				for k := range others {
					others[k] = chunk[min(j+k, to-1)][start:end]
				}
				kernel.AbsDistances(&parts, row, &others)
				for k, part := range parts[:min(len(parts), to-j)] {
					if math.IsInf(part, 1) { // perhaps only in float32
						part = wideAbsolute(row, others[k])
					}
					rowSums[j+k] += part
				}
			}
		}
	}
}

func wideAbsolute(a, b []float32) float64 {
	sum := 0.0
	for k := range a {
		sum += math.Abs(float64(a[k]) - float64(b[k]))
	}
	return sum
}
