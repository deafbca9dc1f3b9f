package classical_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/models/classical"
)

// On a line the Laplacian kernel is the covariance of a Markov process, whose norm is a sum over neighbours.
func TestLaplacianNormOnALine(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, n := drawSource(t), rapid.IntRange(1, 150).Draw(t, "rows")
		x, y := mat.NewDense(n, 1, nil), normal(r, n, 1)
		x.Set(0, 0, rapid.Float64Range(-1e6, 1e6).Draw(t, "start"))
		square := y.At(0, 0) * y.At(0, 0)
		for i := 1; i < n; i++ {
			x.Set(i, 0, x.At(i-1, 0)+0.01+r.Float64())
			rho := math.Exp((x.At(i-1, 0) - x.At(i, 0)) / 3)
			square += math.Pow(y.At(i, 0)-rho*y.At(i-1, 0), 2) / (1 - rho*rho)
		}
		fit := must(classical.KernelInterpolant(x, y, classical.Laplacian{Bandwidth: 3}))
		testutil.WantNear(t, "the norm", fit.Norm(), math.Sqrt(square), 1e-9*math.Sqrt(square))
		same(t, "the outputs", must(fit.Predict(x)), y, 1e-9)
	})
}

func TestRepeatedRowsInAKernelMachine(t *testing.T) {
	x, y, k := column(0, 1, math.Copysign(0, -1), 3, 0), column(1, 5, 2, -1, 6), classical.Gaussian{Bandwidth: 1}
	same(t, "the interpolant", must(must(classical.KernelInterpolant(x, y, k)).Predict(x)), column(3, 5, 3, -1, 3), 1e-13)

	gram := must(k.Matrix(x, x))
	for _, lambda := range []float64{0.5, 1e15} {
		var alpha, shifted mat.Dense
		shifted.Add(gram, mat.NewDiagDense(5, slices.Repeat([]float64{lambda}, 5)))
		if err := alpha.Solve(&shifted, y); err != nil {
			t.Fatal(err)
		}
		fit, norm := must(classical.KernelRidge(x, y, lambda, k)), math.Sqrt(times(alpha.T(), times(gram, &alpha)).At(0, 0))
		same(t, "the outputs", must(fit.Predict(x)), times(gram, &alpha), 1e-13)
		testutil.WantNear(t, "the norm", fit.Norm(), norm, 1e-13*norm)
	}
}

func TestASingularKernelIsRefused(t *testing.T) {
	r, k := seeded(1), classical.Gaussian{Bandwidth: 2}
	x, y := normal(r, 100, 2), normal(r, 100, 1)
	if _, err := classical.KernelInterpolant(x, y, k); !errors.Is(err, classical.ErrSingular) {
		t.Errorf("the error is %v", err)
	}
	if _, err := classical.KernelRidge(x, y, 1e-8, k); err != nil {
		t.Error(err)
	}
}

func TestFourierFitTendsToTheGaussianMachine(t *testing.T) {
	r := seeded(1)
	x, y := normal(r, 10, 4), normal(r, 10, 1)
	machine := must(classical.KernelInterpolant(x, y, classical.Gaussian{Bandwidth: 1}))
	fit := must(classical.MinNorm(x, y, classical.Options{Features: classical.FourierFeatures{Count: 40_000, Bandwidth: 1}}))
	testutil.WantNear(t, "the norm", fit.Norm(), machine.Norm(), 0.03*machine.Norm())
}

func TestNeighboursAgreeWithASort(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, n := drawSource(t), rapid.IntRange(1, 60).Draw(t, "rows")
		k, power := rapid.IntRange(1, n).Draw(t, "k"), rapid.SampledFrom([]float64{0, 0.5, 3}).Draw(t, "power")
		// A small grid has many ties.
		x, y := tabulate(n, 2, func(int, int) float64 { return float64(r.IntN(5)) }), normal(r, n, 1)
		query := []float64{float64(r.IntN(5)), 0.5}
		distance := func(i int) float64 {
			return math.Sqrt(math.Pow(x.At(i, 0)-query[0], 2) + math.Pow(x.At(i, 1)-query[1], 2))
		}
		order := r.Perm(n)
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(distance(i), distance(j)), i-j) })
		var weights, targets []float64
		for _, i := range order[:k] {
			weights, targets = append(weights, math.Pow(distance(i), -power)), append(targets, y.At(i, 0))
		}
		got := must(must(classical.Neighbours(x, y, k, power)).Predict(mat.NewDense(1, 2, query)))
		testutil.WantNear(t, "the output", got.At(0, 0), floats.Dot(weights, targets)/floats.Sum(weights), 1e-12)
	})
}

func TestNeighboursInterpolateAndNearTheBayesError(t *testing.T) {
	const bayes = 0.2
	r := seeded(1)
	x, queries := normal(r, 1500, 3), normal(r, 1000, 3)
	y := signsOf(x)
	for i := range int(bayes * 1500) {
		y.Set(i, 0, -y.At(i, 0))
	}
	fit := must(classical.Neighbours(x, y, 50, 1))
	same(t, "the outputs at the training rows", must(fit.Predict(x)), y, 0)
	// The error on noisy labels is bayes + (1 − 2·bayes) × that on clean ones.
	testutil.WantNear(t, "the error on clean labels", must(classical.ErrorRate(fit, queries, signsOf(queries))), 0, 0.06)
	nearest := must(classical.Neighbours(x, y, 1, 1))
	testutil.WantNear(t, "that of the nearest row", must(classical.ErrorRate(nearest, queries, signsOf(queries))), bayes, 0.06)

	copies := must(classical.Neighbours(column(1, 1, 2), column(3, 5, 9), 3, 800))
	same(t, "the output at a repeated row, and beside one", must(copies.Predict(column(1, 2-1e-9))), column(4, 9), 0)
}
