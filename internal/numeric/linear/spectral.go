package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/gengap/gengap/internal/random"
)

// Lanczos iteration stops at this residual, relative to the eigenvalue, or after so many steps.
const (
	tolerance = 1e-7
	maxSteps  = 3000
)

// Spectral estimates the largest singular value of A from below, by Lanczos
// iteration from a fixed start. A singular value lies within the residual of it.
// A certificate needs SpectralBound. The only error is the context's.
func (o Operator) Spectral(ctx context.Context) (norm, residual float64, err error) {
	o, exponent := o.balanced()
	p := o.products()
	first, second, n, m := p.apply, p.transpose, o.In.Len(), o.Out.Len()
	if m < n {
		first, second, n, m = second, first, m, n
	}
	between := make([]float64, m)
	top, residual, err := topEigenvalue(ctx, n, func(dst, x []float64) {
		first(between, x)
		second(dst, between)
	})
	if err != nil || top <= 0 {
		return 0, 0, err
	}
	norm = math.Sqrt(top)
	return math.Ldexp(norm, exponent), math.Ldexp(residual/norm, exponent), nil
}

// topEigenvalue runs Lanczos iteration on a positive semidefinite operator. It keeps
// no basis, as orthogonality is lost only along Ritz vectors that have converged.
func topEigenvalue(ctx context.Context, n int, apply func(dst, x []float64)) (top, residual float64, err error) {
	previous := make([]float64, n)
	current := make([]float64, n)
	next := make([]float64, n)
	source := random.New(0, "linear/start").At(0)
	for i := range current {
		current[i] = source.Normal()
	}
	floats.Scale(1/floats.Norm(current, 2), current)

	var diagonal, beside []float64
	var beta float64
	for step, due := 1, 1; ctx.Err() == nil; step++ {
		apply(next, current)
		floats.AddScaled(next, -beta, previous)
		alpha := floats.Dot(next, current)
		floats.AddScaled(next, -alpha, current)
		beta = math.Sqrt(floats.Dot(next, next))
		diagonal = append(diagonal, alpha)
		if step == due || beta <= tolerance*top {
			var last float64
			top, last = topRitzPair(diagonal, beside)
			residual = beta * last
			if !(residual > tolerance*top) || beta == 0 || step >= maxSteps {
				return top, residual, nil
			}
			due = step + 1 + step/16
		}
		beside = append(beside, beta)
		floats.Scale(1/beta, next)
		previous, current, next = current, next, previous
	}
	return 0, 0, ctx.Err()
}

// topRitzPair returns the largest eigenvalue of a tridiagonal matrix, and the size of
// the last element of its unit eigenvector, by a recurrence from that end.
func topRitzPair(diagonal, beside []float64) (top, last float64) {
	values := slices.Clone(diagonal)
	gonum.Implementation{}.Dsterf(len(values), values, slices.Clone(beside))
	top = slices.Max(values)
	x, pull, squares := 1.0, 0.0, 1.0
	for i := len(beside); i > 0; i-- {
		x, pull = ((top-diagonal[i])*x-pull)/beside[i-1], beside[i-1]*x
		squares += x * x
	}
	return top, 1 / math.Sqrt(squares)
}
