package run_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// smooth is a residual network without kinks, so that finite differences hold.
var smooth = nn.Sequential{
	nn.Conv{Out: 2, Stride: 2}, nn.BatchNorm{}, nn.Tanh{},
	nn.Residual{Body: nn.Sequential{nn.Conv{Out: 2, Pad: 1}, nn.GELU{}}},
	nn.Residual{Body: nn.Dense{Out: 5}, Shortcut: nn.Dense{Out: 5}}, nn.Sigmoid{}, nn.Dense{},
}

// inspect shows a model after a few steps on some rows of digits.
func inspect(t *testing.T, model nn.Layer, rows int, look func(v measures.View)) {
	t.Helper()
	res := train(t, gengap.Config{Data: digits(data.Options{TrainRows: rows}), Model: model, Steps: 5})
	check(t, res.Inspect(func(v measures.View) error { look(v); return nil }))
}

func wave(n int, size float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(size * math.Cos(float64(i*i+n)))
	}
	return x
}

func plus(x []float32, scale float32, y []float32) []float32 {
	sum := slices.Clone(x)
	for i := range sum {
		sum[i] += scale * y[i]
	}
	return sum
}

func dot(x, y []float32) (sum float32) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// slope is a central difference.
func slope(at func(step float32) []float32) []float32 {
	const h = 0.01
	change := plus(at(h), -1, at(-h))
	return plus(make([]float32, len(change)), 1/(2*h), change)
}

type stockTanh struct{}

func (stockTanh) Build(_ *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.Tanh(x)
}

func TestDerivativesAlongTheWeightsAreSlopesOfOtherWeights(t *testing.T) {
	for rows, model := range map[int]nn.Layer{1101: smooth, 9: nn.Sequential{nn.Dense{Out: 4}, stockTanh{}, nn.Dense{}}} {
		inspect(t, model, rows, func(v measures.View) {
			ctx, rows, theta := t.Context(), v.Sample(measures.All), measures.Flatten(v.Weights())
			direction := wave(len(theta), 0.3)
			moved := func(step float32) measures.View { return must(v.With(plus(theta, step, direction))) }
			nearly(t, "the losses' slopes", must(v.LossSlopes(ctx, rows, direction)).Float32s(),
				slope(func(step float32) []float32 { return must(moved(step).Losses(ctx, rows)).Float32s() }), 1e-3)

			hessian, err := v.Hessian(ctx, rows)
			if v.Setup().FirstOrderOnly {
				wantError(t, err, nil, "first derivatives only")
				return
			}
			want := slope(func(step float32) []float32 {
				gradient := make([]float32, len(theta))
				check(t, moved(step).LossGradient(ctx, rows, gradient))
				return gradient
			})
			got := make([]float32, len(theta))
			check(t, hessian(ctx, got, direction))
			nearly(t, "the Hessian's product", got, want, 1e-3)
			same(t, "the view's own weights", measures.Flatten(v.Weights()), theta)
		})
	}
}

func TestTheHessianDoesNotDependOnMemoryOrThreads(t *testing.T) {
	res := train(t, gengap.Config{Data: digits(data.Options{TrainRows: 1101}), Model: models.CNN([]int{2}, 5), Steps: 5})
	var products [][]float32
	for i, memory := range []int64{1e9, 4e6, 1} { // both batches are kept, one, and none
		res.Config.Memory, res.Config.Threads = memory, i+1
		check(t, res.Inspect(func(v measures.View) error {
			products = append(products, make([]float32, v.Setup().Params))
			return must(v.Hessian(t.Context(), v.Sample(measures.All)))(t.Context(), products[i], wave(len(products[i]), 1))
		}))
		same(t, "the product", products[i], products[0])
	}
}

func TestShiftsAndTheirGradients(t *testing.T) {
	inspect(t, smooth, 300, func(v measures.View) {
		ctx, rows := t.Context(), v.Sample(measures.All)
		clean := must(v.Probe(ctx, measures.Probe{Rows: rows, Layers: []string{measures.Input, "tanh1"}}))
		same(t, "the outputs", clean.Outputs.Float32s(), must(v.Outputs(ctx, rows)).Float32s())
		same(t, "the losses", clean.Losses.Float32s(), must(v.Losses(ctx, rows)).Float32s())

		by := wave(300*18, 0.05)
		shifted := must(v.Probe(ctx, measures.Probe{
			Rows: rows, Layers: []string{"tanh1"}, Shifts: []measures.Shift{{Layer: "tanh1", By: by, RelativeTo: measures.Input}},
		}))
		var want []float32
		for i := range 300 {
			x := clean.Activations[0].Floats()[64*i:][:64]
			want = append(want, plus(clean.Activations[1].Floats()[18*i:][:18], float32(math.Sqrt(float64(dot(x, x)))), by[18*i:][:18])...)
		}
		nearly(t, "the shifted layer", shifted.Activations[0].Floats(), want, 1e-6)

		p := measures.Probe{Rows: rows, Mix: wave(300*10, 1), Shifts: []measures.Shift{
			{Layer: measures.Input, By: wave(300*64, 0.1)}, {Layer: "bn1", By: by, RelativeTo: "bn1"}, {Layer: "add2", By: wave(300*5, 0.1), RelativeTo: "add1"},
		}}
		for i, gradient := range must(v.Probe(ctx, p)).Gradients {
			direction, q := wave(len(gradient.Floats()), 0.5), measures.Probe{Rows: rows, Shifts: slices.Clone(p.Shifts)}
			outputs := slope(func(step float32) []float32 {
				q.Shifts[i].By = plus(p.Shifts[i].By, step, direction)
				return must(v.Probe(ctx, q)).Outputs.Float32s()
			})
			got, want, width := make([]float32, 300), make([]float32, 300), len(direction)/300
			for row := range got {
				got[row], want[row] = dot(gradient.Floats()[row*width:][:width], direction[row*width:]), dot(outputs[row*10:][:10], p.Mix[row*10:])
			}
			nearly(t, "the gradient at "+gradient.Name, got, want, 3e-3)
		}
	})
}

// relabelled rows have their labels moved up.
type relabelled struct {
	measures.Source
	by      float32
	classes []int // makes the type one that cannot be compared
}

func (r relabelled) Target(row int, dst []float32) {
	if r.Source.Target(row, dst); r.classes != nil {
		dst[0] = float32(r.classes[int(dst[0])])
	}
	dst[0] += r.by
}

func TestBadQuestionsAreRefused(t *testing.T) {
	inspect(t, smooth, 20, func(v measures.View) {
		ctx, rows := t.Context(), v.Sample(measures.All)
		for cause, p := range map[string]measures.Probe{
			"no rows":         {},
			"label":           {Rows: relabelled{Source: rows, by: 0.5}},
			`no layer "fc9"`:  {Rows: rows, Layers: []string{"fc9"}},
			"shifted twice":   {Rows: rows, Shifts: []measures.Shift{{Layer: "fc1"}, {Layer: "fc1"}}},
			"no layer before": {Rows: rows, Shifts: []measures.Shift{{Layer: "fc1", RelativeTo: "fc3"}}},
			"shift at fc1":    {Rows: rows, Shifts: []measures.Shift{{Layer: "fc1", By: []float32{1}}}},
			"mix has 1":       {Rows: rows, Mix: []float32{1}},
		} {
			_, err := v.Probe(ctx, p)
			wantError(t, err, nil, cause)
		}
		_, err := v.With(nil)
		wantError(t, err, nil, "θ has 0")
		_, err = v.Retrain(ctx, measures.Retraining{Rows: relabelled{Source: rows, by: 10}})
		wantError(t, err, nil, "label")
		_, err = must(v.With(measures.Flatten(v.Weights()))).Distances(ctx, measures.Window{Size: 3, Metric: measures.Euclidean})
		wantError(t, err, nil, "no trajectory")
	})
}

func TestProbingAndRetrainingChangeNothing(t *testing.T) {
	meddle := hooks.Func(hooks.EverySteps(25), func(ctx context.Context, e hooks.Event) error {
		other := must(e.With(wave(e.Setup().Params, 1)))
		must(other.Hessian(ctx, e.Sample(10)))
		must(other.Probe(ctx, measures.Probe{Rows: e.Sample(10)}))
		must(e.Retrain(ctx, measures.Retraining{Seed: 1}))
		return e.Updates(ctx, func(measures.Update) error { return nil })
	})
	sameRun(t, train(t, small(), meddle), train(t, small()))
}
