package classical_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/models/classical"
)

func TestMinNormIsThePseudoinverseAtAnyRank(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, size := drawSource(t), rapid.IntRange(1, 14)
		rows, cols, rank := size.Draw(t, "rows"), size.Draw(t, "cols"), size.Draw(t, "rank")
		x, y := times(normal(r, rows, rank), normal(r, rank, cols)), normal(r, rows, r.IntN(3)+1)
		if min(rows, cols) > 1 && rapid.Bool().Draw(t, "zeros") {
			x.SetCol(0, make([]float64, rows))
			x.SetRow(0, make([]float64, cols))
		}
		var svd mat.SVD
		var want mat.Dense
		svd.Factorize(x, mat.SVDThin)
		svd.SolveTo(&want, y, svd.Rank(1e-12))
		scale := rapid.SampledFrom([]float64{1, 1e-170, 1e170}).Draw(t, "scale")
		x.Scale(scale, x)
		got := must(classical.MinNorm(x, y, classical.Options{})).Weights
		got.Scale(scale, got)
		same(t, "the weights", got, &want, 1e-9)
	})
}

// The Gram matrix alone would lose twice as many digits.
func TestMinNormLosesOnlyTheDigitsOfTheConditionNumber(t *testing.T) {
	const short, long = 70, 90
	r := seeded(1)
	var u, v mat.Dense
	var svd mat.SVD
	svd.Factorize(normal(r, long, short), mat.SVDThin)
	svd.UTo(&u)
	svd.VTo(&v)
	for _, condition := range []float64{1e3, 1e5, 5e5, 1e7, 1e10} {
		tall := times(times(&u, mat.NewDiagDense(short, floats.LogSpan(make([]float64, short), 1, condition))), v.T())
		for basis, x := range map[*mat.Dense]mat.Matrix{&v: tall, &u: tall.T()} {
			want := times(basis, normal(r, short, 2))
			got := must(classical.MinNorm(x, times(x, want), classical.Options{}))
			same(t, fmt.Sprint("the weights at a condition of ", condition), got.Weights, want, 1e-15*condition)
		}
	}
}

func TestRidgeHasNoGradient(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, size := drawSource(t), rapid.IntRange(1, 12)
		rows, cols, lambda := size.Draw(t, "rows"), size.Draw(t, "cols"), rapid.Float64Range(0, 50).Draw(t, "lambda")
		x, y, o := normal(r, rows, cols), normal(r, rows, 2), classical.Options{Intercept: rapid.Bool().Draw(t, "intercept")}
		fit := must(classical.Ridge(x, y, lambda, o))
		var residual, pull mat.Dense
		residual.Sub(y, must(fit.Predict(x)))
		pull.Scale(lambda, fit.Weights)
		same(t, "Xᵀ(Y − XW) = λW", times(x.T(), &residual), &pull, 1e-9)
		if o.Intercept {
			testutil.WantNear(t, "the sum of the residuals", mat.Sum(residual.ColView(1)), 0, 1e-9)
		}
	})
}

func TestAnInterceptAbsorbsAnyShift(t *testing.T) {
	r, o := seeded(1), classical.Options{Intercept: true}
	x, y := normal(r, 7, 20), normal(r, 7, 1)
	shifted := tabulate(7, 20, func(i, j int) float64 { return x.At(i, j) + 1e6 })
	same(t, "the weights", must(classical.MinNorm(shifted, y, o)).Weights, must(classical.MinNorm(x, y, o)).Weights, 1e-9)

	constant := must(classical.MinNorm(column(0.1, 0.1, 0.1), column(0.1, 0.2, 0.9), o))
	testutil.WantNear(t, "the norm on a constant input", constant.Norm(), 0, 0)
	testutil.WantNear(t, "the intercept", constant.Intercept[0], 0.4, 1e-15)
}

func TestFeaturesAreNestedAndSeeded(t *testing.T) {
	x := normal(seeded(1), 4, 11)
	for _, of := range []func(int, uint64) classical.FeatureMap{
		func(n int, seed uint64) classical.FeatureMap { return classical.ReLUFeatures{Count: n, Seed: seed} },
		func(n int, seed uint64) classical.FeatureMap {
			return classical.FourierFeatures{Count: n, Bandwidth: 2, Seed: seed}
		},
	} {
		few, many := must(of(300, 1).Map(x)), must(of(1200, 1).Map(x))
		many.Scale(2, many)
		same(t, "the first features", many.Slice(0, 4, 0, 300), few, 1e-15)
		if mat.EqualApprox(few, must(of(300, 2).Map(x)), 1e-3) {
			t.Errorf("%T ignores its seed", of(1, 1))
		}
	}
}

func TestFeaturesTendToTheirKernels(t *testing.T) {
	const count, columns = 100_000, 3
	x := normal(seeded(1), 5, columns)
	fourier := must(classical.FourierFeatures{Count: count, Bandwidth: 1.5}.Map(x))
	same(t, "the Gaussian kernel", times(fourier, fourier.T()), must(classical.Gaussian{Bandwidth: 1.5}.Matrix(x, x)), 8/math.Sqrt(count))

	gram, relu := times(x, x.T()), must(classical.ReLUFeatures{Count: count}.Map(x))
	arcCosine := tabulate(5, 5, func(i, j int) float64 {
		lengths := math.Sqrt(gram.At(i, i) * gram.At(j, j))
		angle := math.Acos(min(1, gram.At(i, j)/lengths))
		return lengths * (math.Sin(angle) + (math.Pi-angle)*math.Cos(angle)) / math.Pi / columns
	})
	same(t, "the arc-cosine kernel", times(relu, relu.T()), arcCosine, 8/math.Sqrt(count))
}

// With p of d isotropic features and n rows, the risk of the least-norm fit is known exactly:
// (unseen + σ²)(1 + p/(n − p − 1)) for p < n − 1, and seen·(1 − n/p) + (unseen + σ²)(1 + n/(p − n − 1))
// for p > n + 1, where seen and unseen are the squared norms of the two parts of the true weights.
func TestTheRiskDescendsTwice(t *testing.T) {
	const n, d, noise, trials = 20, 80, 0.3, 300
	r, truth := seeded(1), tabulate(d, 1, func(int, int) float64 { return 1 / math.Sqrt(d) })
	for _, p := range []int{4, 12, 30, 80} {
		seen, risk := float64(p)/d, 0.0
		rest := 1 - seen + noise*noise
		for range trials {
			x, y := normal(r, n, d), normal(r, n, 1)
			y.Scale(noise, y)
			y.Add(y, times(x, truth))
			w := must(classical.MinNorm(x.Slice(0, n, 0, p), y, classical.Options{})).Weights
			w.Sub(w, truth.Slice(0, p, 0, 1))
			risk += (math.Pow(w.Norm(2), 2) + rest) / trials
		}
		want := rest * (1 + float64(p)/float64(n-p-1))
		if p > n {
			want = seen*(1-n/float64(p)) + rest*(1+n/float64(p-n-1))
		}
		testutil.WantNear(t, fmt.Sprint("the risk with ", p, " features"), risk, want, 0.1*want)
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	r := seeded(1)
	x, y := normal(r, 600, 8), normal(r, 600, 2)
	outputs := func(threads int) (all []*mat.Dense) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		for _, fit := range []classical.Predictor{
			must(classical.MinNorm(x, y, classical.Options{Features: classical.ReLUFeatures{Count: 300}})),
			must(classical.KernelInterpolant(x, y, classical.Laplacian{Bandwidth: 3})),
			must(classical.Neighbours(x, y, 7, 0)),
		} {
			all = append(all, must(fit.Predict(x)))
		}
		return all
	}
	one := outputs(1)
	for i, got := range outputs(3) {
		same(t, fmt.Sprint("learner ", i), got, one[i], 0)
	}
	same(t, "the interpolant at its rows", one[1], y, 1e-11)
}
