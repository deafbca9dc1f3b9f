package topology

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

// stripWidth is how many columns of the correlations one task makes. It does not
// depend on the threads, and so the result does not either.
const stripWidth = 96

// correlationDistances returns 1 − |Pearson r| between the rows of a matrix, which
// it overwrites. No row may be constant.
func correlationDistances(ctx context.Context, series *mat.Dense, threads int) (*mat.SymDense, error) {
	n, length := series.Dims()
	for i := range n {
		row := series.RawRowView(i)
		floats.AddConst(-stat.Mean(row, nil), row)
		floats.Scale(1/math.Sqrt(kernel.SumSquares(row)), row)
	}
	distances := mat.NewSymDense(n, nil)
	unit := kernel.RowMajor(series.RawMatrix().Data, n, length)
	upper := kernel.RowMajor(distances.RawSymmetric().Data, n, n)
	multipliers := make([]kernel.Multiplier[float64], threads)
	err := parallel.For(ctx, threads, (n+stripWidth-1)/stripWidth, func(worker, strip int) {
		to := n - strip*stripWidth // the tallest strips come first
		from := max(0, to-stripWidth)
		multipliers[worker].Mul(upper.Slice(0, to, from, to), unit.Slice(0, to, 0, length), unit.Slice(from, to, 0, length).T())
		for i := range to {
			for j := from; j < to; j++ {
				if r := &upper.Data[i*n+j]; i == j {
					*r = 0
				} else {
					*r = max(0, 1-math.Abs(*r))
				}
			}
		}
	})
	return distances, err
}
