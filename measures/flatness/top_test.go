package flatness_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// A countingView counts the products with the Hessian that was last asked for: that of the rows that are not hard.
type countingView struct {
	measures.View
	products *int
}

func (v *countingView) Hessian(ctx context.Context, rows measures.Rows) (measures.Operator, error) {
	h, err := v.View.Hessian(ctx, rows)
	count := new(int)
	v.products = count
	return func(ctx context.Context, dst, x []float32) error {
		*count++
		return h(ctx, dst, x)
	}, err
}

// checkTop holds HessianTop to the dense Hessian, and reports whether it took fewer
// products than a cold start does on a large network.
func checkTop(t *testing.T, v measures.View) bool {
	t.Helper()
	rows, size := v.Sample(measures.All), v.Setup().Params
	h, dense, column := must(v.Hessian(t.Context(), rows)), mat.NewSymDense(size, nil), make([]float32, size)
	for i := range size {
		unit := make([]float32, size)
		unit[i] = 1
		must(0, h(t.Context(), column, unit))
		for j := range i + 1 {
			dense.SetSym(i, j, float64(column[j]))
		}
	}
	var eigen mat.EigenSym
	eigen.Factorize(dense, false)
	counted := &countingView{View: v}
	top, residual, err := flatness.HessianTop(t.Context(), counted, rows, 1e-3)
	const rounding = 1e-5 // of float32 products
	if want := eigen.Values(nil)[size-1]; err != nil || !(testutil.Near(top, want, residual+rounding*want) && residual <= 1e-3*top) {
		t.Errorf("the top is %v ± %v, want %v; error %v", top, residual, want, err)
	}
	return *counted.products < 8
}

func TestAStartFromHardRowsFindsTheTop(t *testing.T) {
	shortcuts := 0
	for seed := range uint64(12) {
		c := gengap.Config{
			Data: must(data.Digits().With(data.Options{TrainRows: 200, Binary: fmt.Sprint(seed % 10), Seed: seed})), Model: models.MLP(3),
			Optimizer: optim.Adam{LR: 0.02}, Epochs: 30, Seed: seed,
		}
		if seed == 0 {
			c.Loss = nn.SquaredError{}
		}
		must(0, must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error {
			if checkTop(t, v) {
				if shortcuts++; seed == 0 {
					t.Error("under the squared error, a small loss was taken for a small curvature")
				}
			}
			return nil
		}))
	}
	if shortcuts < 3 {
		t.Errorf("only %d networks began on hard rows", shortcuts)
	}
}

// The outlier has under a thousandth of the loss, and the most curvature, at right angles to the others'.
func TestAnEasyRowWithAHugeInputIsNotMissed(t *testing.T) {
	s := data.Slices{Shape: []int{2}, TrainX: []float32{0, 1000}, TrainLabels: []int{0}}
	for range 10 {
		s.TrainX, s.TrainLabels = append(s.TrainX, 0.1, 0, 20, 0, 20, 0), append(s.TrainLabels, 1, 0, 0)
	}
	withWeights(t, s, nn.Dense{NoBias: true}, []float32{1, 6e-3, 0, 0}, func(v measures.View) { checkTop(t, v) })
}

// The outlier is firmly wrong, so it has nearly all the doubt. Its curvature is a share of
// the others', at right angles to theirs, so its eigenvector is one of the whole Hessian.
func TestAWrongRowWithAHugeInputDoesNotHideTheTop(t *testing.T) {
	s := data.Slices{Shape: []int{2}, TrainX: []float32{0, 300}, TrainLabels: []int{1}}
	for i := range 40 {
		s.TrainX, s.TrainLabels = append(s.TrainX, 1, 0), append(s.TrainLabels, i%2)
	}
	for _, share := range []float64{0.9, 0.99} {
		margin := -math.Log(share * 40 / 4 / (300 * 300)) // p(1 − p)‖x‖² is a row's curvature
		withWeights(t, s, nn.Dense{NoBias: true}, []float32{0, float32(margin / 300), 0, 0}, func(v measures.View) { checkTop(t, v) })
	}
}

// With one input of 1 and a margin m, the top eigenvalue is 2p(1 − p), p being 1/(1 + eᵐ).
func TestACurvatureIsRightAtAnyConfidence(t *testing.T) {
	s := data.Slices{Shape: []int{1}, TrainX: []float32{1, -1}, TrainLabels: []int{0, 1}}
	for _, margin := range []float32{4, 11, 15, 17, 20, 40} {
		withWeights(t, s, nn.Dense{NoBias: true}, []float32{margin, 0}, func(v measures.View) {
			values, err := flatness.Hessian{}.Measure(t.Context(), v)
			p := 1 / (1 + math.Exp(float64(margin)))
			near(t, fmt.Sprint("the top at a margin of ", margin), must(values, err)[0], 2*p*(1-p), 1e-4*p)
		})
	}
}
