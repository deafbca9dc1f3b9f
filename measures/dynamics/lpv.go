package dynamics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// mostLPVStates keeps the equation for Q, which has n(n + 1)/2 unknowns, within half a gigabyte.
const mostLPVStates = 100

// An LPVSystem is a linear parameter-varying system in continuous time. It has k = len(A) − 1
// scheduling signals |pᵢ| ≤ 1. With p₀ = 1 and x(0) = 0,
//
//	x′ = Σ pᵢ·(A[i]·x + B[i]·u),  y = Σ pᵢ·C[i]·x
type LPVSystem struct{ A, B, C []*mat.Dense }

// H2 returns the λ-weighted H2 norm c = √(Σ tr BᵢᵀQBᵢ), for at most 100 states, where
//
//	A₀ᵀQ + QA₀ + Σ_{i≥1} AᵢᵀQAᵢ + λQ + Σ CᵢᵀCᵢ = 0
//
// If λ ≥ k, then ‖y(t)‖₂ ≤ (k + 1)·c·‖u‖ at any time and for any p, the norm of u being that of L2.
// The equation has a solution for most unstable systems too; they are refused.
func (s LPVSystem) H2(lambda float64) (float64, error) {
	if err := s.check(lambda); err != nil {
		return 0, err
	}
	n := sizeOf(s.A[0])[0]
	var lu mat.LU
	lu.Factorize(s.operator(lambda))
	// solve returns the Q that the operator takes to −source.
	solve := func(source func(i, j int) float64) *mat.SymDense {
		unknowns := mat.NewVecDense(n*(n+1)/2, nil)
		q := mat.NewSymDense(n, nil)
		eachPair(n, func(at, i, j int) { unknowns.SetVec(at, -source(i, j)) })
		_ = lu.SolveVecTo(unknowns, false, unknowns) // it fails only for a condition that is refused below
		eachPair(n, func(at, i, j int) { q.SetSym(i, j, unknowns.AtVec(at)) })
		return q
	}
	// The operator generates a flow that preserves positive semidefinite matrices. So it is stable if and only if it
	// maps some positive definite Q to −I.
	identity := mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))
	if !(lu.Cond() < 1e13) || !new(mat.Cholesky).Factorize(solve(identity.At)) {
		return 0, measures.Undefined("the system is not stable under the weight λ = %g, to within rounding: its Lyapunov operator has a mode that does not decay", lambda)
	}
	seen, driven := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for i := range s.A {
		seen.SymRankK(seen, 1, s.C[i].T())
		driven.SymRankK(driven, 1, s.B[i])
	}
	var terms mat.Dense
	terms.MulElem(solve(seen.At), driven)
	// The trace of a product of two positive matrices is not negative, but for rounding.
	return checkRange(math.Sqrt(max(0, floats.Sum(terms.RawMatrix().Data))))
}

func (s LPVSystem) check(lambda float64) error {
	if lambda < 0 || !kernel.Finite(lambda) {
		return fault.Inputf("λ is %v; it must be finite, and at least 0", lambda)
	}
	if len(s.A) == 0 || len(s.B) != len(s.A) || len(s.C) != len(s.A) {
		return fault.Inputf("A, B and C hold %d, %d and %d matrices; each needs one more than there are scheduling signals", len(s.A), len(s.B), len(s.C))
	}
	for i := range s.A {
		if sizeOf(s.A[i]) != sizeOf(s.A[0]) || sizeOf(s.B[i]) != sizeOf(s.B[0]) || sizeOf(s.C[i]) != sizeOf(s.C[0]) {
			return fault.Inputf("A[%d], B[%[1]d] and C[%[1]d] have not the sizes of A[0], B[0] and C[0]", i)
		}
	}
	if err := checkSizes(sizeOf(s.A[0]), sizeOf(s.B[0]), sizeOf(s.C[0]), [2]int{}); err != nil {
		return err
	}
	if n := sizeOf(s.A[0])[0]; n > mostLPVStates {
		return fault.Inputf("the system has %d states; its norm is solved for with at most %d", n, mostLPVStates)
	}
	return checkFinite(slices.Concat(s.A, s.B, s.C)...)
}

// operator returns the matrix of Q ↦ A₀ᵀQ + QA₀ + Σ AᵢᵀQAᵢ + λQ, on the lower triangle of a symmetric Q.
func (s LPVSystem) operator(lambda float64) *mat.Dense {
	n := sizeOf(s.A[0])[0]
	operator := mat.NewDense(n*(n+1)/2, n*(n+1)/2, nil)
	eachPair(n, func(at, i, j int) {
		row := operator.RawRowView(at)
		row[at] = lambda
		for k := range n {
			row[placeOf(k, j)] += s.A[0].At(k, i)
			row[placeOf(i, k)] += s.A[0].At(k, j)
			for _, a := range s.A[1:] {
				for l := range n {
					row[placeOf(k, l)] += a.At(k, i) * a.At(l, j)
				}
			}
		}
	})
	return operator
}

// placeOf numbers the elements of a symmetric matrix's lower triangle.
func placeOf(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

func eachPair(n int, do func(at, i, j int)) {
	for i := range n {
		for j := range i + 1 {
			do(placeOf(i, j), i, j)
		}
	}
}
