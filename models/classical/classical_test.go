package classical_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/models/classical"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	x, y, plain, k := column(1, 2, -3), column(1, 1, -1), classical.Options{}, classical.Gaussian{Bandwidth: 1}
	relu, wide := classical.Options{Features: classical.ReLUFeatures{Count: 4}}, mat.NewDense(3, 2, nil)
	fit, digits := must(classical.MinNorm(x, y, plain)), data.Digits()
	_, _, noClass := classical.TwoClasses(digits, digits.Train(), 3, 10)
	noRows, _ := classical.Matrices(digits, digits.Validation())
	for _, c := range []struct {
		want string
		err  error
	}{
		{"x is nil", errorOf(classical.MinNorm(nil, y, plain))},
		{"y is nil", errorOf(classical.MinNorm(x, (*mat.Dense)(nil), plain))},
		{"x is empty", errorOf(fit.Predict(noRows))},
		{"x has 3 rows, but y has 2", errorOf(classical.SVM(x, column(1, -1), plain))},
		{"x holds NaN in row 1, column 0", errorOf(classical.Neighbours(column(1, math.NaN(), 2), y, 1, 1))},
		{"y holds +Inf", errorOf(classical.KernelInterpolant(x, column(1, 2, math.Inf(1)), k))},
		{"the solution holds", errorOf(classical.MinNorm(column(1e-200), column(1e200), plain))},
		{"the ridge is -1", errorOf(classical.Ridge(x, y, -1, plain))},
		{"the ridge is NaN", errorOf(classical.KernelRidge(x, y, math.NaN(), k))},
		{"the kernel is nil", errorOf(classical.KernelInterpolant(x, y, nil))},
		{"the bandwidth is 0", errorOf(classical.KernelInterpolant(x, y, classical.Laplacian{}))},
		{"the bandwidth is 0", errorOf(classical.FourierFeatures{Count: 1}.Map(x))},
		{"the count of features is 0", errorOf(classical.MinNorm(x, y, classical.Options{Features: classical.ReLUFeatures{}}))},
		{"k is 4", errorOf(classical.Neighbours(x, y, 4, 1))},
		{"the power is -1", errorOf(classical.Neighbours(x, y, 1, -1))},
		{"y has 2 columns", errorOf(classical.SVM(x, wide, plain))},
		{"y holds 0 in row 2", errorOf(classical.SVM(x, column(1, 1, 0), plain))},
		{"one class only", errorOf(classical.SVM(x, column(1, 1, 1), classical.Options{Intercept: true}))},
		{"no intercept", errorOf(classical.RandomSeparators(x, y, 1, 0, classical.Options{Intercept: true}))},
		{"the count of separators is 0", errorOf(classical.RandomSeparators(x, y, 0, 0, plain))},
		{"x has 2 columns", errorOf(fit.Predict(wide))},
		{"x has 2 columns", errorOf(must(classical.MinNorm(x, y, relu)).Predict(wide))},
		{"x has 2 columns", errorOf(must(classical.KernelInterpolant(x, y, k)).Predict(wide))},
		{"x has 2 columns", errorOf(must(classical.Neighbours(x, y, 1, 1)).Predict(wide))},
		{"needs weights", errorOf(new(classical.Linear).Predict(x))},
		{"y is 3×2", errorOf(classical.SquaredLoss(fit, x, wide))},
		{"row 1 of y is no label", errorOf(classical.ErrorRate(fit, x, column(1, 0, 1)))},
		{"3 and 10 are not two of the 10 classes", noClass},
	} {
		if !errors.Is(c.err, fault.ErrInput) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("the error is %v, want %q", c.err, c.want)
		}
	}
}

func TestScores(t *testing.T) {
	identity := &classical.Linear{Weights: mat.NewDense(2, 2, []float64{1, 0, 0, 1})}
	x, y := mat.NewDense(3, 2, []float64{2, 1, 0, 0, 0, 3}), mat.NewDense(3, 2, []float64{1, 0, 0, 1, 0, 1})
	testutil.WantNear(t, "the loss", must(classical.SquaredLoss(identity, x, y)), (1+1+0+1+0+4)/6.0, 1e-15)
	testutil.WantNear(t, "the error of one-hot labels", must(classical.ErrorRate(identity, x, y)), 1/3.0, 0)
	sign := &classical.Linear{Weights: column(1)}
	testutil.WantNear(t, "the error of signs", must(classical.ErrorRate(sign, column(2, 0, -1, 3), mat.NewVecDense(4, []float64{1, -1, 1, 1}))), 0.25, 0)
}

func TestLearnersLeaveTheirArgumentsAlone(t *testing.T) {
	whole := normal(seeded(1), 6, 12)
	x, y, o := whole.Slice(1, 6, 2, 11), signsOf(whole).Slice(1, 6, 0, 1), classical.Options{Intercept: true}
	wasX, wasY := mat.DenseCopyOf(whole), mat.DenseCopyOf(y)
	fit := must(classical.Ridge(x, y, 1, o))
	must(classical.SVM(x, y, o))
	must(classical.KernelRidge(x, y, 1, classical.Laplacian{Bandwidth: 1}))
	must(classical.SquaredLoss(fit, x, y))
	same(t, "x", whole, wasX, 0)
	same(t, "y", y, wasY, 0)
}

func BenchmarkOnDigits(b *testing.B) {
	set := data.Digits()
	x, y := classical.Matrices(set, set.Train())
	pair, signs, _ := classical.TwoClasses(set, set.Train(), 3, 8)
	rows := x.RawMatrix().Rows
	relu := func(count int) classical.Options {
		return classical.Options{Features: classical.ReLUFeatures{Count: count}}
	}
	for name, fit := range map[string]func() error{
		"as many features as rows": func() error { return errorOf(classical.MinNorm(x, y, relu(rows))) },
		"5000 features":            func() error { return errorOf(classical.MinNorm(x, y, relu(5000))) },
		"kernel":                   func() error { return errorOf(classical.KernelInterpolant(x, y, classical.Laplacian{Bandwidth: 10})) },
		"neighbours":               func() error { return errorOf(must(classical.Neighbours(x, y, 20, 2)).Predict(x)) },
		"svm":                      func() error { return errorOf(classical.SVM(pair, signs, relu(5000))) },
		"100 separators":           func() error { return errorOf(classical.RandomSeparators(pair, signs, 100, 0, classical.Options{})) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := fit(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
