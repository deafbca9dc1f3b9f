package run_test

import (
	"context"
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func nearly(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	var miss, size float64
	for i := range want {
		miss, size = math.Hypot(miss, float64(got[i]-want[i])), math.Hypot(size, float64(want[i]))
	}
	if !(miss < tolerance*size) {
		t.Errorf("%s is off by %g of %g", what, miss, size)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// With one batch to an epoch, a step's gradient is that of all rows at the iterate before.
func TestLossGradientIsTheTrainersAtAnEarlierIterate(t *testing.T) {
	c := gengap.Config{Data: digits(data.Options{TrainRows: 300}), Model: models.CNN([]int{3}, 5), Batch: 300, Steps: 3}
	train(t, c, everyStep(func(e hooks.Event) error {
		return e.Revisit(t.Context(), 2, func(v measures.View) error {
			if v.Step() == e.Step() {
				return nil
			}
			got := make([]float32, v.Setup().Params)
			check(t, v.LossGradient(t.Context(), v.Sample(measures.All), got))
			nearly(t, "the gradient", got, flat(e.Batch().Gradients()), 1e-5)
			same(t, "θ₀", flat(v.Initial().Weights()), flat(e.Initial().Weights()))
			return nil
		})
	}))
}

// Rows 1 and 2 lie either side of row 0, along a direction.
func TestOutputGradientsAndTheirSlope(t *testing.T) {
	const features, h = 2 * 4 * 3, 0.01
	s := data.Slices{Shape: []int{2, 4, 3}, TrainLabels: []int{0, 1, 2}, TestLabels: []int{0}, TestX: make([]float32, features)}
	direction := make([]float32, features)
	for _, offset := range []float32{0, h, -h} {
		for j := range direction {
			direction[j] = float32(math.Cos(float64(j * j)))
			s.TrainX = append(s.TrainX, float32(math.Sin(float64(3*j)))+offset*direction[j])
		}
	}
	set, mix := must(data.FromSlices(s, data.Options{Unscaled: true})), []float32{1, -2, 0.5}
	model := nn.Sequential{nn.Conv{Out: 3, Pad: 1}, nn.BatchNorm{}, nn.Tanh{}, nn.Dense{Out: 4}, nn.GELU{}, nn.Dense{NoBias: true}}
	check(t, train(t, gengap.Config{Data: set, Model: model, Steps: 2}).Inspect(func(v measures.View) error {
		var at [4][]float32
		for i := range at {
			at[i] = make([]float32, v.Setup().Params)
		}
		for row := range 3 {
			check(t, v.OutputGradient(t.Context(), set.Train(), row, mix, at[row]))
		}
		check(t, v.TangentProduct(t.Context(), set.Train(), 0, mix, direction, at[3]))
		for i := range at[1] {
			at[1][i] = (at[1][i] - at[2][i]) / (2 * h)
		}
		nearly(t, "the tangent product", at[3], at[1], 1e-3)

		var last []float32 // the last layer's gradient is mix ⊗ its input
		for _, c := range mix {
			for _, a := range must(v.Activations(t.Context(), measures.Rows{From: set.Train(), Index: []int{0}}, "gelu1"))[0].Floats() {
				last = append(last, c*a)
			}
		}
		nearly(t, "the output's gradient", at[0][len(at[0])-len(last):], last, 1e-6)
		return nil
	}))
}

func TestAMeasureSeesTheOptimiserAndReportsProgress(t *testing.T) {
	c, reported := plain(), false
	c.Optimizer, c.Schedule = optim.SGD{LR: 0.02, Momentum: 0.9}, optim.StepDecay{Steps: 30, Gamma: 0.5}
	c.Progress = func(p gengap.Progress) {
		reported = reported || p == gengap.Progress{Phase: "measuring m", Done: 7, Total: 7}
	}
	train(t, c, hooks.Measure(hooks.AtEnd(), custom{"m", func(ctx context.Context, v measures.View) ([]measures.Value, error) {
		same(t, "the optimiser", v.Optimizer(), measures.Optimizer{Rate: 0.01, Batch: 16, SGD: true, Momentum: 0.9})
		measures.ReportProgress(ctx, 7, 7)
		return nil, nil
	}}))
	same(t, "reported", reported, true)
}
