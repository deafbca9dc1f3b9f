package trajectory

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
)

// The factorisation is split into panels of columns, and each panel into tiles of rows, which the threads take.
// Neither size depends on the number of threads, so the result does not either.
const (
	panelWidth = 64
	tileHeight = 256
	// leastPivot is the smallest pivot that is more than rounding error, in a matrix with entries up to 1.
	leastPivot = 1e-13
)

// An ldl holds the factors of A = L·D·Lᵀ, where L is unit lower triangular and D is diagonal. Unlike Cholesky's method
// it takes no square roots, so A may be indefinite. It does not pivot, so the caller must check a solution's residual.
type ldl struct {
	lower  kernel.Matrix[float64]
	pivots []float64
}

// factorise computes the LDLᵀ factors of the symmetric n×n matrix with the given entries. It is blocked and
// left-looking, so nearly all its work is in matrix products.
func factorise(ctx context.Context, n int, entry func(i, j int) float64, threads int) (ldl, error) {
	f := ldl{kernel.RowMajor(make([]float64, n*n), n, n), make([]float64, n)}
	multipliers := make([]kernel.Multiplier[float64], min(threads, n))
	scratch := make([]float64, n*panelWidth)
	for from := 0; from < n; from += panelWidth {
		measures.ReportProgress(ctx, from, n)
		to := min(from+panelWidth, n)
		earlier := f.scaledRows(scratch, from, to)
		tile := func(worker, top, bottom int) {
			for i := top; i < bottom; i++ {
				for j := from; j < min(to, i+1); j++ {
					f.row(i)[j] = entry(i, j)
				}
			}
			multipliers[worker].MulAdd(f.lower.Slice(top, bottom, from, to), f.lower.Slice(top, bottom, 0, from), earlier)
			for i := top; i < bottom; i++ {
				f.eliminate(i, from, to)
			}
		}
		tile(0, from, to)
		for _, pivot := range f.pivots[from:to] {
			if !kernel.Finite(pivot) || math.Abs(pivot) < leastPivot {
				return ldl{}, measures.Undefined("the similarity matrix is too near singular: a pivot is %.2g", pivot)
			}
		}
		err := parallel.For(ctx, len(multipliers), (n-to+tileHeight-1)/tileHeight, func(worker, i int) {
			tile(worker, to+i*tileHeight, min(to+(i+1)*tileHeight, n))
		})
		if err != nil {
			return ldl{}, err
		}
	}
	return f, nil
}

func (f ldl) row(i int) []float64 { return f.lower.Data[i*f.lower.Cols:][:f.lower.Cols] }

// scaledRows returns −D·Lᵀ, for rows from … to−1 of L and the columns before them.
func (f ldl) scaledRows(scratch []float64, from, to int) kernel.Matrix[float64] {
	scaled := kernel.RowMajor(scratch, from, to-from)
	for j := range scaled.Cols {
		for k, l := range f.row(from + j)[:from] {
			scratch[k*scaled.Cols+j] = -f.pivots[k] * l
		}
	}
	return scaled
}

// eliminate finishes the columns from … to−1 of row i. The earlier panels must have been subtracted already.
func (f ldl) eliminate(i, from, to int) {
	row := f.row(i)[from:min(i, to)]
	for j := range row {
		row[j] = flush(row[j] - floats.Dot(row[:j], f.row(from + j)[from:from+j]))
	}
	taken := 0.0
	for j, scaled := range row {
		row[j] = scaled / f.pivots[from+j]
		taken += scaled * row[j]
	}
	if i < to {
		f.pivots[i] = f.row(i)[i] - taken
	}
}

// solve replaces b by A⁻¹b.
func (f ldl) solve(b []float64) {
	for i := range b {
		b[i] -= floats.Dot(f.row(i)[:i], b[:i])
	}
	floats.Div(b, f.pivots)
	for i := len(b) - 1; i > 0; i-- {
		floats.AddScaled(b[:i], -b[i], f.row(i)[:i])
	}
}

// flush rounds a tiny x to 0. It would change no sum, and its products would be subnormal, and so slow.
func flush(x float64) float64 {
	if math.Abs(x) < 1e-100 {
		return 0
	}
	return x
}
