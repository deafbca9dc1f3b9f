package models_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// twinned are the models of testdata/sequence.py.
var twinned = map[string]nn.Layer{
	"lru":   models.SSM{System: nn.LRU{States: 2}, Width: 3},
	"s4d":   models.SSM{System: nn.S4D{States: 2}, Width: 3, Pixels: true, Mixing: models.MLPMixing, Skip: 0.5},
	"s5":    models.SSM{System: nn.S5{States: 2}, Width: 3, NoSkip: true},
	"euler": models.NeuralODE{Width: 3, Solver: nn.Euler, Steps: 3},
	"rk4":   models.NeuralODE{Width: 3, Steps: 3, Options: models.Options{Activation: nn.Tanh{}}},
	"lpv":   models.LPV{States: 2, Scheduling: 2},
}

type twins struct {
	Shape []int
	X     []float32
	Twins map[string]struct {
		Outputs []float64
		Params  map[string]struct {
			Shape    []int
			Values   []float32
			Gradient []float64
		}
	}
}

func inspect(t *testing.T, c gengap.Config, look func(v measures.View) error) {
	t.Helper()
	c.Steps, c.Threads = 1, 1
	res, err := gengap.Train(t.Context(), c)
	plantest.Must(t, err)
	plantest.Must(t, res.Inspect(look))
}

// near compares arrays to a share of the largest size in the second, however small that is.
func near(t *testing.T, what string, got []float32, want []float64, share float64) {
	t.Helper()
	scale := max(slices.Max(want), -slices.Min(want))
	for i := range want {
		if !testutil.Near(float64(got[i]), want[i], share*scale) {
			t.Errorf("element %d of %s is %v, want %v", i, what, got[i], want[i])
		}
	}
}

func TestSequenceModelsAgreeWithPyTorch(t *testing.T) {
	compareTwins(t, "testdata/sequence.json", twinned)
}

// compareTwins checks the outputs and gradients of some models, in evaluation mode, against those in a file.
func compareTwins(t *testing.T, file string, twinned map[string]nn.Layer) {
	fixture := fakeview.Load[twins](t, file)
	labels := []int{0, 1, 2}
	set, err := data.FromSlices(data.Slices{Shape: fixture.Shape, TrainX: fixture.X, TestX: fixture.X, TrainLabels: labels, TestLabels: labels},
		data.Options{Unscaled: true})
	plantest.Must(t, err)
	for name, model := range twinned {
		t.Run(name, func(t *testing.T) {
			inspect(t, gengap.Config{Data: set, Model: model}, func(v measures.View) error {
				twin, weights, rows := fixture.Twins[name], v.Weights(), measures.Rows{From: set.Train()}
				for _, w := range weights {
					if len(weights) != len(twin.Params) || !slices.Equal(w.Value.Shape(), twin.Params[w.Name].Shape) {
						t.Fatalf("%s, one of %d, has the shape %v", w.Name, len(weights), w.Value.Shape())
					}
					copy(w.Floats(), twin.Params[w.Name].Values)
				}
				v, err := v.Initial().With(measures.Flatten(weights))
				plantest.Must(t, err)
				outputs, err := v.Outputs(t.Context(), rows)
				plantest.Must(t, err)
				near(t, "the outputs", outputs.Float32s(), twin.Outputs, 1e-5)
				gradient := measures.Flatten(weights)
				plantest.Must(t, v.LossGradient(t.Context(), rows, gradient))
				for _, w := range weights {
					near(t, "the gradient by "+w.Name, gradient, twin.Params[w.Name].Gradient, 1e-4)
					gradient = gradient[len(w.Floats()):]
				}
				return nil
			})
		})
	}
}

func fewDigits(t *testing.T) *data.Set {
	set, err := data.Digits().With(data.Options{TrainRows: 6, TestRows: 2})
	plantest.Must(t, err)
	return set
}

func TestPolesStartAsInThePapers(t *testing.T) {
	const ring, hippo = 400, 6
	model := nn.Sequential{nn.Unroll{}, nn.LRU{States: ring, MinRadius: 0.4, MaxRadius: 0.9, MaxPhase: 1}, nn.S5{States: hippo}, nn.Dense{}}
	inspect(t, gengap.Config{Data: fewDigits(t), Model: model, Init: gengap.Init{Scheme: "he", Scale: 0.5}}, func(v measures.View) error {
		nu, err := layers.Tensor(v.Initial().Weights(), "lru1.nu_log", ring)
		theta, err2 := layers.Tensor(v.Initial().Weights(), "lru1.theta_log", ring)
		turning, err3 := layers.Tensor(v.Initial().Weights(), "s5_1.A_imag", hippo)
		plantest.Must(t, errors.Join(err, err2, err3))
		areas, phases := make([]float64, ring), make([]float64, ring)
		for i := range ring {
			areas[i], phases[i] = (math.Exp(-2*math.Exp(nu.Data[i]))-0.4*0.4)/(0.9*0.9-0.4*0.4), math.Exp(theta.Data[i])
		}
		for _, uniform := range [][]float64{areas, phases} {
			slices.Sort(uniform)
			for i, x := range uniform { // Kolmogorov's limit at a level of 0.001
				if !(x >= 0 && x <= 1 && testutil.Near(x, float64(i)/ring, 1.95/math.Sqrt(ring))) {
					t.Fatalf("of %d uniform draws, number %d is %v", ring, i, x)
				}
			}
		}

		normal := mat.NewDense(2*hippo, 2*hippo, nil)
		normal.Apply(func(j, k int, _ float64) float64 {
			if j == k {
				return -0.5
			}
			return math.Copysign(math.Sqrt((float64(j)+0.5)*(float64(k)+0.5)), float64(k-j))
		}, normal)
		var eigen mat.Eigen
		eigen.Factorize(normal, mat.EigenNone)
		for i, omega := range turning.Data {
			found := slices.ContainsFunc(eigen.Values(nil), func(z complex128) bool { return cmplx.Abs(z-complex(-0.5, omega)) < 1e-6*omega })
			if !found || i > 0 && !(omega <= 0.99*turning.Data[i-1]) {
				t.Errorf("%v is no new eigenvalue among %v", omega, eigen.Values(nil))
			}
		}
		return nil
	})
}

func TestSequenceModelsAreResumedAndReopened(t *testing.T) {
	for _, name := range []string{"s4d", "euler", "lpv"} {
		c := gengap.Config{Data: fewDigits(t), Model: twinned[name], Optimizer: optim.Adam{LR: 0.01}, Steps: 4, Threads: 1}
		ctx, cancel := context.WithCancel(t.Context())
		interrupt := hooks.Func(hooks.EverySteps(2), func(_ context.Context, e hooks.Event) error {
			if e.Step() == 2 {
				cancel()
			}
			return nil
		})
		c.Dir = t.TempDir()
		if _, err := gengap.Train(ctx, c, interrupt); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s was not interrupted: %v", name, err)
		}
		_, err := gengap.Train(t.Context(), c, interrupt)
		reopened, err2 := gengap.Open(t.Context(), c.Dir)
		c.Dir = ""
		whole, err3 := gengap.Train(t.Context(), c)
		plantest.Must(t, errors.Join(err, err2, err3))
		var weights [][]float32
		for _, res := range []*gengap.Result{reopened, whole} {
			plantest.Must(t, res.Inspect(func(v measures.View) error {
				weights = append(weights, measures.Flatten(v.Weights()))
				return nil
			}))
		}
		if !slices.Equal(weights[0], weights[1]) {
			t.Errorf("%s ends with other weights after a resume", name)
		}
	}
}

func TestBadSequenceModelsAreRefused(t *testing.T) {
	for why, model := range map[string]nn.Layer{
		"nn.Unroll must come before":     nn.LRU{},
		"a dense layer must come before": nn.ODE{},
		"the width must be at least 1":   models.SSM{Width: -1},
		"from 1 to 1000":                 models.SSM{Blocks: 1 << 40},
		"must be glu or mlp":             models.SSM{Mixing: "gated"},
		"its own activations":            models.SSM{Options: models.Options{Activation: nn.Tanh{}}},
		"without a skip":                 models.SSM{NoSkip: true, Skip: 2},
		"finite float32":                 models.SSM{Skip: math.NaN()},
		"cannot have the shape":          models.SSM{System: nn.S4D{States: -1}},
		"and the limit is":               models.SSM{System: nn.S5{States: 1 << 40}},
		"radii must be in order":         models.SSM{System: nn.LRU{MaxRadius: 1}},
		"at most 2π":                     models.SSM{System: nn.LRU{MaxPhase: -1}},
		"finite and in order":            models.SSM{System: nn.S5{MinStep: 1}},
		"must be euler or rk4":           models.NeuralODE{Solver: "dopri"},
		"from 1 to 1024 steps":           models.NeuralODE{Steps: -2},
		"nn's activations":               models.NeuralODE{Options: models.Options{Activation: nn.Dense{}}},
		"8 scheduling signals":           models.LPV{Scheduling: 8},
		"positive and finite":            models.LPV{Step: math.Inf(1)},
	} {
		_, err := gengap.Train(t.Context(), gengap.Config{Data: data.Digits(), Model: model, Steps: 1})
		if !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), why) {
			t.Errorf("want %q, got %v", why, err)
		}
	}
}
