package nn_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func digits(t *testing.T, rows int) *data.Set {
	set, err := data.Digits().With(data.Options{TrainRows: rows, TestRows: 1})
	plantest.Must(t, err)
	return set
}

func joined(tensors []measures.Tensor) (all []float32) {
	for _, t := range tensors {
		all = append(all, t.Floats()...)
	}
	return all
}

func TestALoneLastRowIsNormalisedAsInEvaluation(t *testing.T) {
	var evaluated, weights, statistics []float32 // after the full batch
	checked := false
	_, err := gengap.Train(t.Context(), gengap.Config{
		Data: digits(t, 65), Batch: 64, LastBatch: gengap.KeepLastBatch, Epochs: 1,
		Model: layers{nn.Dense{Out: 8}, nn.BatchNorm{}, nn.Tanh{}, nn.Dense{}},
	}, hooks.Func(hooks.EverySteps(1), func(ctx context.Context, e hooks.Event) error {
		if e.Step() == 1 {
			losses, err := e.Losses(ctx, e.Sample(measures.All))
			evaluated, weights, statistics = losses.Float32s(), e.Weights()[0].Floats(), joined(e.Statistics())
			return err
		}
		checked = true
		if rows := e.Batch().Rows(); rows.Len() != 1 || !testutil.Near(e.Batch().Loss(), float64(evaluated[rows.At(0)]), 1e-6) {
			t.Errorf("the rows %v have the loss %v; in evaluation the first has %v", rows.Index, e.Batch().Loss(), evaluated[rows.At(0)])
		}
		if !slices.Equal(statistics, joined(e.Statistics())) {
			t.Error("the lone row moved the running averages")
		}
		if slices.Equal(weights, e.Weights()[0].Floats()) {
			t.Error("the lone row taught nothing to the layer before the normalisation")
		}
		return nil
	}))
	plantest.Must(t, err)
	if !checked || statistics[0] == 0 {
		t.Errorf("the second step was seen: %v; the first left a running mean of %v", checked, statistics[0])
	}
}

// With y = w·w·x, x = 1, a target of 0 and the loss y², the gradient is 4w³.
func TestASharedParameterGetsTheGradientOfEachUse(t *testing.T) {
	set, err := data.FromSlices(data.Slices{
		TrainX: []float32{1}, TrainY: []float32{0}, TestX: []float32{1}, TestY: []float32{0},
	}, data.Options{Unscaled: true})
	plantest.Must(t, err)
	times := layerFunc(func(b *nn.Builder, x *node) (*node, error) { return gorgonia.Mul(x, b.Param("w", 0.5, 1, 1)) })
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: layers{times, times}, Optimizer: optim.SGD{LR: 0.25}, Steps: 1})
	plantest.Must(t, err)
	plantest.Must(t, res.Inspect(func(v measures.View) error {
		if diff := cmp.Diff([]float32{0.5 - 0.25*4*0.5*0.5*0.5}, joined(v.Weights())); diff != "" {
			t.Error(diff)
		}
		return nil
	}))
}

// A network that copies its image fits targets equal to its inputs.
func TestAnImageAsOutputLiesLikeItsTargets(t *testing.T) {
	x := make([]float32, 3*2*4)
	for i := range x {
		x[i] = float32(i)
	}
	set, err := data.FromSlices(data.Slices{Shape: []int{3, 2, 4}, TrainX: x, TrainY: x, TestX: x, TestY: x}, data.Options{Unscaled: true})
	plantest.Must(t, err)
	res, err := gengap.Train(t.Context(), gengap.Config{
		Data: set, Model: nn.Residual{Body: nn.Conv{Out: 3, Size: 1}}, Init: gengap.Init{Scheme: "zeros"}, Optimizer: optim.SGD{}, Frozen: true, Steps: 1,
	})
	plantest.Must(t, err)
	if training, evaluation := res.BatchLosses()[0], res.Value("test_loss").Number; training != 0 || evaluation != 0 {
		t.Errorf("the loss is %v in training and %v in evaluation", training, evaluation)
	}
}

func wantRefusal(t *testing.T, c gengap.Config, want string) {
	t.Helper()
	if res, err := gengap.Train(t.Context(), c); res != nil || err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want a refusal with %q, got %v", want, err)
	}
}

// declaring returns a layer that only asks its builder for things.
func declaring(declare func(b *nn.Builder, rows int)) layerFunc {
	return func(b *nn.Builder, x *node) (*node, error) {
		declare(b, x.Shape()[0])
		return x, nil
	}
}

func TestImpossibleLayersAreRefused(t *testing.T) {
	dense := nn.Dense{Out: 4}
	for want, layer := range map[string]nn.Layer{
		"layer fc1: fc1.weight cannot have the shape [-3 64]":  nn.Dense{Out: -3},
		"up to fc1.weight, has 5.9e+20 parameters":             nn.Dense{Out: math.MaxInt},
		"conv1.weight cannot have the shape [10 1 -1 -1]":      nn.Conv{Size: -1},
		"layer conv1: a 9×9 window does not fit images of 8×8": nn.Conv{Size: 9},
		"stride -1":                                      nn.Conv{Stride: -1},
		"padding -1":                                     nn.Conv{Pad: -1},
		"a padding of 30000000 is wider":                 nn.Conv{Pad: 3e7, Stride: 3e7},
		"layer conv1: it takes images":                   layers{dense, nn.Conv{}},
		"layer avgpool1: it takes images":                layers{dense, nn.AvgPool{}},
		"globalpool1: it takes images":                   layers{dense, nn.GlobalAvgPool{}},
		"maxpool2: a 2×2 window does not":                layers{nn.MaxPool{Size: 5}, nn.MaxPool{}},
		"slope cannot be -1":                             nn.LeakyReLU{Slope: -1},
		"slope cannot be NaN":                            nn.LeakyReLU{Slope: math.NaN()},
		"below 1, not 1":                                 nn.Dropout{P: 1},
		"below 1, not -0.1":                              nn.Dropout{P: -0.1},
		"bn1: the momentum must lie":                     nn.BatchNorm{Momentum: 2},
		"epsilon be positive":                            nn.BatchNorm{Epsilon: -1},
		"1 channels and 10 filters cannot be cut into 2": nn.Conv{Groups: 2},
		"only one of Pad, Pads and Same":                 nn.Conv{Pad: 1, Same: true},
		"maxpool1: only one of Pad":                      nn.MaxPool{Pad: 1, Pads: [4]int{1}},
		"dilations [1 -2]":                               nn.Conv{Dilations: [2]int{0, -2}},
		"a 9×9 window does not fit":                      nn.Conv{Dilation: 4},
		"padding must be narrower":                       nn.AvgPool{Pad: 2},
		"a Concat needs a branch":                        nn.Concat{},
		"[1 8 8] and [10 6 6] cannot be joined":          nn.Concat{nil, nn.Conv{}},
		"[1 8 8] and [10 6 6] cannot be multiplied":      nn.Product{Gate: nn.Conv{}},
		"a Min below its Max":                            nn.Clip{},
		"a positive Slope":                               nn.HardSigmoid{Slope: -1},
		"a layer is nil":                                 nn.Residual{},
		"[10 6 6] and the shortcut [1 8 8]":              nn.Residual{Body: nn.Conv{}},
		"[4] and the shortcut [5]":                       nn.Residual{Body: dense, Shortcut: nn.Dense{Out: 5}},
	} {
		wantRefusal(t, gengap.Config{Data: digits(t, 9), Model: layers{layer, nn.Dense{}}}, want)
	}
}

func TestFaultyLayersOfAUserAreRefused(t *testing.T) {
	for want, layer := range map[string]layerFunc{
		"gave no output":             func(*nn.Builder, *node) (*node, error) { return nil, nil },
		"a slip":                     func(*nn.Builder, *node) (*node, error) { panic("a slip") },
		"use nn.Dropout":             func(_ *nn.Builder, x *node) (*node, error) { return gorgonia.Dropout(x, 0.5) },
		"w cannot have the shape []": declaring(func(b *nn.Builder, _ int) { b.Param("w", 0) }),
		"must begin with its layer":  declaring(func(b *nn.Builder, _ int) { b.Param(".w", 0, 1) }),
		"always with one shape":      declaring(func(b *nn.Builder, rows int) { b.Param("w", 0, rows) }),
		"change with the batch size": declaring(func(b *nn.Builder, rows int) {
			if rows == 1 {
				b.Param("w", 0, 1)
			}
		}),
		"ignore the run's seed": func(_ *nn.Builder, x *node) (*node, error) {
			return gorgonia.Add(x, gorgonia.GaussianRandomNode(x.Graph(), x.Dtype(), 0, 1, x.Shape()...))
		},
	} {
		wantRefusal(t, gengap.Config{Data: digits(t, 9), Model: layers{layer, nn.Dense{}}}, want)
	}
}

func TestModelsAndLossesMustSuitTheData(t *testing.T) {
	set := digits(t, 9)
	wantRefusal(t, gengap.Config{Data: set, Model: nn.Dense{Out: 4}}, "gives 4 numbers for a row, and the data need 10")
	wantRefusal(t, gengap.Config{Data: set, Model: layers{nn.Dense{}, nn.BatchNorm{}}, Batch: 1}, "at least 2 rows")

	numbers, err := data.FromSlices(data.Slices{TrainX: []float32{1, 2, 3, 4, 5}, TrainY: []float32{2, 4, 6, 8, 10}}, data.Options{})
	plantest.Must(t, err)
	wantRefusal(t, gengap.Config{Data: numbers, Model: nn.Tanh{}}, "no parameters")
	for _, loss := range []nn.Loss{nn.CrossEntropy{}, nn.Hinge{}} {
		wantRefusal(t, gengap.Config{Data: numbers, Loss: loss}, "this loss is for classification")
	}
}

func TestJoinsAndUnevenWindowsAreStored(t *testing.T) {
	model := layers{
		nn.Concat{nil, nn.Conv{Out: 3, Sizes: [2]int{1, 3}, Same: true}}, nn.Conv{Out: 4, Groups: 4, Pads: [4]int{0, 0, 1, 1}},
		nn.Product{Gate: layers{nn.GlobalAvgPool{}, nn.HardSigmoid{Slope: 0.2}}}, nn.AvgPool{Ceil: true}, nn.Clip{Max: 1}, nn.Dense{},
	}
	dir := t.TempDir()
	_, err := gengap.Train(t.Context(), gengap.Config{Data: digits(t, 9), Model: model, Steps: 2, Dir: dir})
	plantest.Must(t, err)
	opened, err := gengap.Open(t.Context(), dir)
	plantest.Must(t, err)
	if !reflect.DeepEqual(opened.Config.Model, model) {
		t.Errorf("stored %+v, and opened %+v", model, opened.Config.Model)
	}
}
