package classical

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
)

const (
	epsilon = 0x1p-52
	// worstCondition, in the 1-norm, still leaves about three digits of a solution right.
	worstCondition = 1e13
	choleskyPanel  = 64
)

// cholesky overwrites the upper triangle of a symmetric matrix A with U, where A = UᵀU.
// It fails unless A is positive definite and better conditioned than worstCondition.
// It is LAPACK's blocked method, with the products on the faster kernels.
func cholesky(a *mat.Dense) (u blas64.Triangular, ok bool) {
	n, norm := a.RawMatrix().Rows, a.Norm(math.Inf(1))
	if !kernel.Finite(norm) || norm < 1e-200 {
		return u, false
	}
	all, scratch := strided(a), make([]float64, n*choleskyPanel)
	upper := func(from, to int) blas64.Symmetric {
		return blas64.Symmetric{Uplo: blas.Upper, N: to - from, Stride: all.RowStride, Data: all.Slice(from, to, from, to).Data}
	}
	for from := 0; from < n; from += choleskyPanel {
		to := min(from+choleskyPanel, n)
		above := kernel.RowMajor(scratch[:from*(to-from)], to-from, from)
		kernel.Transpose(above, all.Slice(0, from, from, to))
		floats.Scale(-1, above.Data)
		inBlocks(n-from, func(m *kernel.Multiplier[float64], left, right int) {
			m.MulAdd(all.Slice(from, to, from+left, from+right), above, all.Slice(0, from, from+left, from+right))
		})
		corner, ok := lapack64.Potrf(upper(from, to))
		if !ok {
			return u, false
		}
		if to < n {
			blas64.Trsm(blas.Left, blas.Trans, 1, corner, a.Slice(from, to, to, n).(*mat.Dense).RawMatrix())
		}
	}
	reciprocal := lapack64.Pocon(upper(0, n), norm, make([]float64, 3*n), make([]int, n))
	return triangle(blas.Upper, a, n), reciprocal > 1/worstCondition
}

// triangle views half of the leading n×n corner of a matrix.
func triangle(half blas.Uplo, m *mat.Dense, n int) blas64.Triangular {
	return blas64.Triangular{Uplo: half, Diag: blas.NonUnit, N: n, Stride: m.RawMatrix().Stride, Data: m.RawMatrix().Data}
}

// pseudoSolve returns A⁺B: of the W that minimise ‖AW − B‖, the one of least norm.
// It may overwrite a and b.
func pseudoSolve(a, b *mat.Dense) *mat.Dense {
	if w, ok := solveByGram(a, b); ok {
		return w
	}
	return solveByQR(a, b)
}

// solveByGram solves the normal equations, which is fast. It needs an A of full rank, apart from rows or columns of
// zeros, and reports false otherwise. The Gram matrix squares A's condition number, so iterative refinement on the
// true residual recovers the lost digits.
func solveByGram(a, b *mat.Dense) (*mat.Dense, bool) {
	const corrections = 4
	rows, cols := a.Dims()
	short := strided(a)
	if rows > cols {
		short = short.T()
	}
	gram := gramOf(short)
	filler := gram.Trace() / float64(short.Rows)
	for i := range short.Rows {
		if gram.At(i, i) == 0 {
			gram.Set(i, i, filler)
		}
	}
	u, ok := cholesky(gram)
	if !ok {
		return nil, false
	}
	w := mat.NewDense(cols, b.RawMatrix().Cols, nil)
	for range 1 + corrections {
		step := product(strided(a), strided(w))
		step.Sub(b, step)
		if rows > cols {
			step = product(strided(a).T(), strided(step))
			lapack64.Potrs(u, step.RawMatrix())
		} else {
			lapack64.Potrs(u, step.RawMatrix())
			step = product(strided(a).T(), strided(step))
		}
		w.Add(w, step)
		if step.Norm(2) <= 1e-12*w.Norm(2) {
			break
		}
	}
	return w, true
}

// solveByQR works at any rank, by a complete orthogonal decomposition. It factors AP = QR with column pivoting, drops
// the rows of R that are only rounding error, and factors the rest as LZ.
func solveByQR(a, b *mat.Dense) *mat.Dense {
	rows, cols := a.Dims()
	outputs := b.RawMatrix().Cols
	tau := make([]float64, min(rows, cols))
	order := slices.Repeat([]int{-1}, cols)
	work := make([]float64, 64*(max(rows, cols, outputs)+65))
	lapack64.Geqp3(a.RawMatrix(), order, tau, work, len(work))
	lapack64.Ormqr(blas.Left, blas.Trans, a.RawMatrix(), tau, b.RawMatrix(), work, len(work))

	rank := 0
	rounding := epsilon * float64(max(rows, cols)) * math.Abs(a.At(0, 0))
	for ; rank < len(tau) && math.Abs(a.At(rank, rank)) > rounding; rank++ {
		clear(a.RawRowView(rank)[:rank])
	}
	w := mat.NewDense(cols, outputs, nil)
	if rank == 0 {
		return w
	}
	r, head := rowsOf(a, 0, rank), rowsOf(w, 0, rank)
	head.Copy(b)
	if rank == cols {
		blas64.Trsm(blas.Left, blas.NoTrans, 1, triangle(blas.Upper, r, rank), head.RawMatrix())
	} else {
		lapack64.Gelqf(r.RawMatrix(), tau[:rank], work, len(work))
		blas64.Trsm(blas.Left, blas.NoTrans, 1, triangle(blas.Lower, r, rank), head.RawMatrix())
		lapack64.Ormlq(blas.Left, blas.Trans, r.RawMatrix(), tau[:rank], w.RawMatrix(), work, len(work))
	}
	lapack64.Lapmr(false, w.RawMatrix(), order)
	return w
}
