package dynamics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// A DenseSystem is x[t+1] = A·x[t] + B·u[t], y[t] = C·x[t] + D·u[t]. Its impulse response is
// h₀ = D and h_{k+1} = CAᵏB. A nil D is 0.
type DenseSystem struct{ A, B, C, D *mat.Dense }

// SpectralRadius returns the largest modulus of an eigenvalue of A.
func (s DenseSystem) SpectralRadius() (float64, error) {
	_, radius, err := s.triangular()
	return radius, err
}

// H2 returns √(Σ‖h_k‖_F²), which is √(‖D‖_F² + tr CPCᵀ) for the P with P = APAᵀ + BBᵀ. No output at
// any time exceeds this norm times the ℓ2 norm of the whole input.
func (s DenseSystem) H2(ctx context.Context) (float64, error) {
	s, err := s.stable()
	if err != nil {
		return 0, err
	}
	// Smith's doubling, on a root of P = RᵀR: each round doubles the terms of P = Σ AᵏBBᵀAᵏᵀ.
	var m kernel.Multiplier[float64]
	root := mat.DenseCopyOf(s.B.T())
	for power := s.A; !(infNorm(power) < 1e-40); power = times(&m, power, rowMajor(power)) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		var both mat.Dense
		both.Stack(root, times(&m, root, rowMajor(power).T()))
		if checkFinite(&both) != nil {
			return 0, errOverflow
		}
		root = triangularRoot(&both)
	}
	return checkRange(math.Hypot(s.D.Norm(2), times(&m, root, rowMajor(s.C).T()).Norm(2)))
}

// L1 returns the largest, over outputs i, of Σ‖row i of h_k‖₁: the gain from ℓ∞ to ℓ∞. The interval is
// at most 10⁻⁷ of the norm wide, unless the response outlasts four million steps.
func (s DenseSystem) L1(ctx context.Context) (Interval, error) {
	s, err := s.stable()
	if err != nil {
		return Interval{}, err
	}
	var m kernel.Multiplier[float64]
	round, power := 1, s.A
	for ; !(infNorm(power) <= 0.5); round, power = 2*round, times(&m, power, rowMajor(power)) {
		if round >= longestResponse {
			return Interval{}, measures.Undefined("the impulse response does not halve in %d steps, so its tail has no bound", round)
		}
	}
	// Each round's Σ‖AᵏB‖∞ is at most q times the last one's, so all later rounds add at most q/(1 − q) times it.
	q, outputs := infNorm(power), s.C.RawMatrix().Rows
	state := s.B
	next := mat.DenseCopyOf(s.B)
	h := mat.DenseCopyOf(s.D)
	sums := make([]float64, outputs)
	addRowSums(sums, s.D)
	for steps := round; ; steps += round {
		reach := 0.0
		for range round {
			if err := ctx.Err(); err != nil {
				return Interval{}, err
			}
			m.Mul(rowMajor(h), rowMajor(s.C), rowMajor(state))
			m.Mul(rowMajor(next), rowMajor(s.A), rowMajor(state))
			addRowSums(sums, h)
			reach += infNorm(state)
			state, next = next, state
		}
		var norm Interval
		for i, sum := range sums {
			norm.include(Interval{sum, sum + floats.Norm(s.C.RawRowView(i), 1)*reach*q/(1-q)})
		}
		if !kernel.Finite(norm.High) {
			return Interval{}, errOverflow
		}
		if norm.High-norm.Low <= tailFraction*norm.Low+1e-290 || steps >= longestResponse {
			return norm, nil
		}
	}
}

func addRowSums(sums []float64, m *mat.Dense) {
	for i := range sums {
		sums[i] += floats.Norm(m.RawRowView(i), 1)
	}
}

func (s DenseSystem) stable() (DenseSystem, error) {
	s, radius, err := s.triangular()
	if err != nil {
		return s, err
	}
	return s, checkStable(radius)
}

// triangular returns a copy with the same response whose A is in real Schur form, and its spectral
// radius. Rounding errors move the eigenvalues of a full matrix's powers, but hardly those of a triangular one's.
func (s DenseSystem) triangular() (t DenseSystem, radius float64, err error) {
	if err := checkSizes(sizeOf(s.A), sizeOf(s.B), sizeOf(s.C), sizeOf(s.D)); err != nil {
		return t, 0, err
	}
	if err := checkFinite(s.A, s.B, s.C, s.D); err != nil {
		return t, 0, err
	}
	t = DenseSystem{mat.DenseCopyOf(s.A), new(mat.Dense), new(mat.Dense), directOf(s.D, sizeOf(s.C)[0], sizeOf(s.B)[1])}
	n, a := sizeOf(s.A)[0], t.A.RawMatrix().Data
	scales, tau, work := make([]float64, n), make([]float64, n-1), make([]float64, 64*(n+65))
	re, im := make([]float64, n), make([]float64, n)

	var routines gonum.Implementation
	routines.Dgebal(lapack.Scale, n, a, n, scales)
	routines.Dgehrd(n, 0, n-1, a, n, tau, work, len(work))
	basis := slices.Clone(a)
	routines.Dorghr(n, 0, n-1, basis, n, tau, work, len(work))
	for i := 2; i < n; i++ {
		clear(a[i*n:][:i-1])
	}
	if routines.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, a, n, re, im, basis, n, work, len(work)) > 0 {
		return t, 0, measures.Undefined("the eigenvalues of A did not converge")
	}
	for i := range n {
		radius = max(radius, math.Hypot(re[i], im[i]))
	}
	u := mat.NewDense(n, n, basis)
	t.B.Apply(func(i, _ int, x float64) float64 { return x / scales[i] }, s.B)
	t.C.Apply(func(_, j int, x float64) float64 { return x * scales[j] }, s.C)
	t.B.Mul(u.T(), t.B)
	t.C.Mul(t.C, u)
	radius, err = checkRange(radius)
	return t, radius, err
}

// triangularRoot returns an R with RᵀR = MᵀM and no more rows than columns. It overwrites m.
func triangularRoot(m *mat.Dense) *mat.Dense {
	rows, cols := m.Dims()
	if rows <= cols {
		return m
	}
	work := make([]float64, 64*cols)
	lapack64.Geqrf(m.RawMatrix(), make([]float64, cols), work, len(work))
	for i := range cols {
		clear(m.RawRowView(i)[:i])
	}
	return m.Slice(0, cols, 0, cols).(*mat.Dense)
}

func times(m *kernel.Multiplier[float64], a *mat.Dense, b kernel.Matrix[float64]) *mat.Dense {
	product := mat.NewDense(a.RawMatrix().Rows, b.Cols, nil)
	m.Mul(rowMajor(product), rowMajor(a), b)
	return product
}
