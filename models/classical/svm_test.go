package classical_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/models/classical"
)

// checkOptimal checks the conditions of Karush, Kuhn and Tucker: every margin is at least 1, those
// of the support are 1, and w = Σ αᵢyᵢxᵢ over the support with α ≥ 0, and Σ αᵢyᵢ = 0 if there is an intercept.
func checkOptimal(t testutil.T, svm *classical.Separator, x, y *mat.Dense) {
	t.Helper()
	margins, cols := must(svm.Predict(x)), x.RawMatrix().Cols
	margins.MulElem(margins, y)
	testutil.WantNear(t, "the least margin", mat.Min(margins), 1, 1e-8)
	support := mat.NewDense(cols+1, len(svm.Support), nil)
	for k, i := range svm.Support {
		testutil.WantNear(t, "a margin of the support", margins.At(i, 0), 1, 1e-6)
		support.SetCol(k, append(floats.ScaleTo(make([]float64, cols), y.At(i, 0), x.RawRowView(i)), y.At(i, 0)*float64(len(svm.Intercept))))
	}
	var alpha mat.Dense
	w := svm.Weights.Grow(1, 0)
	if err := alpha.Solve(support, w); err != nil || !(mat.Min(&alpha) >= -1e-9*mat.Max(&alpha)) {
		t.Errorf("the dual weights are %v: %v", alpha.RawMatrix().Data, err)
	}
	same(t, "Σ αᵢyᵢxᵢ", times(support, &alpha), w, 1e-8)
	testutil.WantNear(t, "margin × norm", svm.Margin*svm.Norm(), 1, 1e-14)
}

func TestSVMIsOptimal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, rows, cols := drawSource(t), rapid.IntRange(2, 80).Draw(t, "rows"), rapid.IntRange(1, 40).Draw(t, "cols")
		x, o := normal(r, rows, cols), classical.Options{Intercept: rapid.Bool().Draw(t, "intercept")}
		if rapid.Bool().Draw(t, "on a grid, with ties and repeats") {
			x.Apply(func(_, _ int, v float64) float64 { return math.Floor(v) + 0.5 }, x)
		}
		x.Set(0, 0, 1.5)
		x.Set(1, 0, -1.5)
		y := signsOf(x)
		if o.Intercept {
			x.Apply(func(_, _ int, v float64) float64 { return v + 3 }, x)
		}
		checkOptimal(t, must(classical.SVM(x, y, o)), x, y)
	})
}

func TestSVMOnDigits(t *testing.T) {
	set := data.Digits()
	x, y, err := classical.TwoClasses(set, set.Train(), 1, 8)
	if err != nil {
		t.Fatal(err)
	}
	for _, intercept := range []bool{false, true} {
		checkOptimal(t, must(classical.SVM(x, y, classical.Options{Intercept: intercept})), x, y)
	}
}

// By Cover's count, n points in general position in d dimensions are separable under exactly
// 2·Σ_{k<d} C(n − 1, k) of their labellings; an intercept counts as a dimension.
func TestSVMSeparatesAsManyLabellingsAsThereAre(t *testing.T) {
	const n = 9
	x := normal(seeded(1), n, 3)
	for intercept, want := range map[bool]int{false: 2 * (1 + 8 + 28), true: 2 * (1 + 8 + 28 + 56)} {
		separable := 0
		for labels := range 1 << n {
			y := tabulate(n, 1, func(i, _ int) float64 { return float64(labels>>i&1*2 - 1) })
			if intercept && math.Abs(mat.Sum(y)) == n {
				separable++
			} else if _, err := classical.SVM(x, y, classical.Options{Intercept: intercept}); err == nil {
				separable++
			} else if !errors.Is(err, classical.ErrNotSeparable) {
				t.Fatal(err)
			}
		}
		if separable != want {
			t.Errorf("with intercept %v, %d labellings are separable, want %d", intercept, separable, want)
		}
	}
}

func TestSVMAtTheEdgeOfSeparability(t *testing.T) {
	y := column(1, 1, -1)
	for _, intercept := range []bool{false, true} {
		o := classical.Options{Intercept: intercept}
		for _, x := range []*mat.Dense{column(0, 0, 0), column(2, 1, 1), column(1, 0, 0), column(1, -1, 0)} {
			if _, err := classical.SVM(x, y, o); !errors.Is(err, classical.ErrNotSeparable) {
				t.Errorf("for %v the error is %v", x.RawMatrix().Data, err)
			}
		}
		thin := mat.NewDense(3, 2, []float64{1, 1e-5, -1, 1e-5, 0.3, -1e-5})
		testutil.WantNear(t, "a thin margin", must(classical.SVM(thin, y, o)).Margin, 1e-5, 1e-9)
	}
}

func TestSVMIsTheMinNormFitInHighDimension(t *testing.T) {
	r := seeded(1)
	x, y := normal(r, 30, 2000), signsOf(normal(r, 30, 1))
	for _, o := range []classical.Options{{}, {Intercept: true}} {
		svm := must(classical.SVM(x, y, o))
		testutil.WantNear(t, "the size of the support", float64(len(svm.Support)), 30, 0)
		same(t, "the weights", svm.Weights, must(classical.MinNorm(x, y, o)).Weights, 1e-12)
	}
}

func TestRandomSeparatorsAgreeWithRejection(t *testing.T) {
	const draws, cols = 3000, 4
	r := seeded(1)
	x := normal(r, 7, cols)
	y := signsOf(x)
	signed := tabulate(7, cols, func(i, j int) float64 { return y.At(i, 0) * x.At(i, j) })
	got, want := mat.NewDense(draws, cols, nil), mat.NewDense(draws, cols, nil)
	for i, fit := range must(classical.RandomSeparators(x, y, draws, 1, classical.Options{})) {
		testutil.WantNear(t, "the norm", fit.Norm(), 1, 1e-14)
		testutil.WantNear(t, "the training error", must(classical.ErrorRate(fit, x, y)), 0, 0)
		got.SetRow(i, fit.Weights.RawMatrix().Data)
		w := normal(r, cols, 1)
		for mat.Min(times(signed, w)) <= 0 {
			w = normal(r, cols, 1)
		}
		floats.ScaleTo(want.RawRowView(i), 1/w.Norm(2), w.RawMatrix().Data)
	}
	for j := range cols {
		a, b := mat.Col(nil, j, got), mat.Col(nil, j, want)
		stat.SortWeighted(a, nil)
		stat.SortWeighted(b, nil)
		// Independent draws pass 0.05 once in a thousand trials.
		testutil.WantNear(t, "the Kolmogorov-Smirnov distance", stat.KolmogorovSmirnov(a, nil, b, nil), 0, 0.06)
	}
}
