package flatness

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// resolution is the fraction of an operator's norm that its float32 products resolve.
const resolution = 1e-6

// A lanczos iteration builds the tridiagonal matrix T of a symmetric operator. It keeps
// no basis: lost orthogonality only repeats eigenvalues that have converged.
type lanczos struct {
	operator          measures.Operator
	previous, current []float64
	x, product        []float32
	diagonal, beside  []float64 // of T; the last of beside is the next step's
	scale             float64   // the largest entry of T in size
}

func newLanczos(operator measures.Operator, start []float64) *lanczos {
	floats.Scale(1/floats.Norm(start, 2), start)
	n := len(start)
	return &lanczos{operator: operator, previous: make([]float64, n), current: start, x: make([]float32, n), product: make([]float32, n)}
}

func (l *lanczos) step(ctx context.Context) error {
	for i, x := range l.current {
		l.x[i] = float32(x)
	}
	if err := l.operator(ctx, l.product, l.x); err != nil {
		return err
	}
	next, beta := l.previous, 0.0
	if k := len(l.beside); k > 0 {
		beta = l.beside[k-1]
	}
	for i, y := range l.product {
		next[i] = float64(y) - beta*next[i]
	}
	alpha := floats.Dot(next, l.current)
	floats.AddScaled(next, -alpha, l.current)
	beta = math.Sqrt(floats.Dot(next, next))
	if !kernel.Finite(beta) {
		return errOverflow
	}
	l.diagonal = append(l.diagonal, alpha)
	l.beside = append(l.beside, beta)
	l.scale = max(l.scale, math.Abs(alpha), beta)
	if !l.exhausted() {
		floats.Scale(1/beta, next)
	}
	l.previous, l.current = l.current, next
	return nil
}

// exhausted reports whether the Krylov space of the start vector is complete. T's eigenvalues are then eigenvalues of
// the operator.
func (l *lanczos) exhausted() bool {
	return len(l.beside) > 0 && l.beside[len(l.beside)-1] <= resolution*l.scale
}

// eigen returns T's eigenvalues in rising order, and its eigenvectors as columns.
func (l *lanczos) eigen() ([]float64, *mat.Dense, error) {
	k := len(l.diagonal)
	values := slices.Clone(l.diagonal)
	vectors := make([]float64, k*k)
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, k, values, slices.Clone(l.beside), vectors, k, make([]float64, 2*k)) {
		return nil, nil, measures.Undefined("the search for eigenvalues did not converge")
	}
	return values, mat.NewDense(k, k, vectors), nil
}

// Lanczos takes at least fewestSteps, as the first steps can have a small residual at an eigenvalue that is not the
// top one.
const (
	fewestSteps = 8
	mostSteps   = 300
)

// TopEigenvalue returns the largest eigenvalue of a symmetric operator of some size,
// which need not be the largest in absolute value. It is approached from below, until the
// residual ‖Hx − λx‖ is within tolerance·|λ|; an eigenvalue lies within the residual.
// The error matches [measures.ErrUndefined] if that takes over 300 products.
func TopEigenvalue(ctx context.Context, h measures.Operator, size int, tolerance float64, random *rand.Rand) (top, residual float64, err error) {
	if size < 1 || !(tolerance >= 0) {
		return 0, 0, fault.Inputf("there is no top eigenvalue for a size of %d and a tolerance of %v", size, tolerance)
	}
	return newLanczos(h, draw(size, random.NormFloat64)).top(ctx, tolerance, fewestSteps, mostSteps)
}

// top continues the iteration until the top Ritz value's residual is within tolerance of it. Steps that were taken
// earlier count towards fewest and most.
func (l *lanczos) top(ctx context.Context, tolerance float64, fewest, most int) (top, residual float64, err error) {
	for k := max(0, len(l.diagonal)-1); k < most; k++ {
		if k == len(l.diagonal) {
			if err := l.step(ctx); err != nil {
				return 0, 0, err
			}
		}
		values, vectors, err := l.eigen()
		if err != nil {
			return 0, 0, err
		}
		floor := resolution * l.scale
		top = values[k]
		residual = max(l.beside[k]*math.Abs(vectors.At(k, k)), floor)
		if l.exhausted() || k+1 >= fewest && residual <= max(tolerance*math.Abs(top), floor) {
			return top, residual, nil
		}
	}
	return 0, 0, measures.Undefined("after %d products the top eigenvalue, about %.4g, still has a residual of %.2g", most, top, residual)
}

func draw(size int, each func() float64) []float64 {
	x := make([]float64, size)
	for i := range x {
		x[i] = each()
	}
	return x
}

func signs(size int, random *rand.Rand) []float64 {
	return draw(size, func() float64 { return float64(2*random.IntN(2) - 1) })
}

// Trace estimates an operator's trace as the mean of xᵀHx over vectors of random signs (Hutchinson).
func Trace(ctx context.Context, h measures.Operator, size, draws int, random *rand.Rand) (trace, stdErr float64, err error) {
	if size < 1 || draws < 2 {
		return 0, 0, fault.Inputf("a trace needs a size of 1 or more and 2 draws or more, not %d and %d", size, draws)
	}
	forms := make([]float64, draws)
	for i := range forms {
		l := newLanczos(h, signs(size, random))
		if err := l.step(ctx); err != nil {
			return 0, 0, err
		}
		forms[i] = float64(size) * l.diagonal[0]
	}
	mean := meanOf(forms)
	return mean.Number, mean.StdErr, nil
}

// A Spectrum approximates the distribution of an operator's eigenvalues: about the fraction Shares[i] of them lie
// around Points[i]. The points are in ascending order, and the fractions sum to 1.
type Spectrum struct{ Points, Shares []float64 }

// Density estimates the spectrum by stochastic Lanczos quadrature, in points·draws
// products. The result has that many points, or fewer if there are fewer distinct
// eigenvalues, and its first 2·points − 1 moments are unbiased.
func Density(ctx context.Context, h measures.Operator, size, points, draws int, random *rand.Rand) (Spectrum, error) {
	if min(size, points, draws) < 1 {
		return Spectrum{}, fault.Inputf("a density needs a size, points and draws of 1 or more, not %d, %d and %d", size, points, draws)
	}
	var all Spectrum
	for range draws {
		one, err := quadrature(ctx, h, signs(size, random), min(points, size))
		if err != nil {
			return Spectrum{}, err
		}
		all.Points, all.Shares = append(all.Points, one.Points...), append(all.Shares, one.Shares...)
	}
	// Merge the draws by one more quadrature, of the diagonal operator that has all their points. That keeps the mean
	// of their moments.
	for i, fraction := range all.Shares {
		all.Shares[i] = math.Sqrt(fraction)
	}
	return quadrature(ctx, func(_ context.Context, dst, x []float32) error {
		for i, point := range all.Points {
			dst[i] = float32(point * float64(x[i]))
		}
		return nil
	}, all.Shares, min(points, size))
}

// quadrature returns the Gauss rule for the spectral measure of h with respect to a start vector (Golub and Welsch
// 1969). The points are T's eigenvalues, and the weights are the squares of the first components of its eigenvectors.
func quadrature(ctx context.Context, h measures.Operator, start []float64, points int) (Spectrum, error) {
	l := newLanczos(h, start)
	for len(l.diagonal) < points && !l.exhausted() {
		if err := l.step(ctx); err != nil {
			return Spectrum{}, err
		}
	}
	values, vectors, err := l.eigen()
	if err != nil {
		return Spectrum{}, err
	}
	first := vectors.RawRowView(0)
	floats.Mul(first, first)
	return Spectrum{values, first}, nil
}
