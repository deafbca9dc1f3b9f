package systems_test

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

type chain = nn.Sequential

// A trained network has its output for one digit, whose rows are the steps.
type trained struct {
	setup   measures.Setup
	weights []measures.Tensor
	steps   [][]float64
	output  []float64
}

func train(t *testing.T, model nn.Layer) (n trained) {
	t.Helper()
	set, err := data.Digits().With(data.Options{TrainRows: 8, TestRows: 2})
	plantest.Must(t, err)
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: model, Optimizer: optim.Adam{LR: 0.05}, Steps: 3, Threads: 1})
	plantest.Must(t, err)
	plantest.Must(t, res.Inspect(func(v measures.View) error {
		row := make([]float32, 64)
		set.Train().Input(0, row)
		wide, _ := kernel.Widen(nil, row)
		n = trained{setup: v.Setup(), weights: v.Weights(), steps: slices.Collect(slices.Chunk(wide, 8))}
		outputs, err := v.Outputs(t.Context(), measures.Rows{From: set.Train(), Index: []int{0}})
		if err == nil {
			n.output, _ = kernel.Widen(nil, outputs.Float32s())
		}
		return err
	}))
	return n
}

func (n trained) agree(t *testing.T, output []float64) {
	t.Helper()
	scale := 1 / floats.Norm(n.output, math.Inf(1))
	floats.Scale(scale, output)
	plantest.Agree(t, "outputs", [][]float64{output}, [][]float64{floats.ScaleTo(slices.Clone(n.output), scale, n.output)}, 1e-5)
}

func times(m mat.Matrix, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(m, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

func apply(a systems.Affine, x []float64) []float64 {
	y := times(a.Weight, x)
	if a.Bias != nil {
		floats.Add(y, a.Bias)
	}
	return y
}

func each(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

// response returns h_k, in the convention that Diagonal states.
func response(d systems.Diagonal, k int) *mat.Dense {
	h := mat.DenseCopyOf(d.D)
	h.Apply(func(i, j int, sum float64) float64 {
		if k > 0 {
			sum = 0
		}
		for s, pole := range d.A {
			sum += real(d.C.At(i, s) * cmplx.Pow(pole, complex(float64(k), 0)) * d.B.At(s, j))
		}
		return sum
	}, h)
	return h
}

func mix(b systems.Block, y []float64) []float64 {
	if b.GLU {
		v := each(y, func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 })
		floats.Mul(v, each(apply(b.Mixing[0], v), func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }))
		return v
	}
	for i, layer := range b.Mixing {
		if i > 0 {
			y = each(y, func(x float64) float64 { return max(x, b.Activation.Pieces[0].Slope*x) })
		}
		y = apply(layer, y)
	}
	return y
}

func TestAStackConvolvedByHandGivesTheNetworksOutput(t *testing.T) {
	leaky := models.Options{Activation: nn.LeakyReLU{Slope: 0.3}, Dropout: 0.1}
	for name, model := range map[string]nn.Layer{
		"lru":                  models.SSM{System: nn.LRU{States: 3}, Width: 4},
		"s4d, a weighted skip": models.SSM{System: nn.S4D{States: 3}, Width: 4, Skip: -0.5, Options: models.Options{Dropout: 0.2}},
		"s5, an mlp, no skip":  models.SSM{System: nn.S5{States: 5}, Width: 4, NoSkip: true, Mixing: models.MLPMixing, Options: leaky},
		"no mixing":            chain{nn.Unroll{}, nn.StepDense{Out: 3, NoBias: true}, nn.S5{States: 2}, nn.LRU{States: 2}, nn.StepMean{}, nn.Dense{NoBias: true}},
	} {
		t.Run(name, func(t *testing.T) {
			n := train(t, model)
			stack, err := systems.StackOf(n.setup, n.weights)
			plantest.Must(t, err)
			var us [][]float64
			for _, step := range n.steps {
				us = append(us, apply(stack.Encoder, step))
			}
			for _, b := range stack.Blocks {
				next := make([][]float64, len(us))
				for at, u := range us {
					y := make([]float64, len(u))
					for k := 0; k <= at; k++ {
						floats.Add(y, times(response(b.System, k), us[at-k]))
					}
					next[at] = floats.AddScaledTo(y, mix(b, y), b.Skip, u)
				}
				us = next
			}
			mean := make([]float64, len(us[0]))
			for _, u := range us {
				floats.AddScaled(mean, 1/float64(stack.Steps), u)
			}
			n.agree(t, apply(stack.Decoder, mean))
		})
	}
}

func TestOtherFormsAreDeclined(t *testing.T) {
	lru, encoder, decoder := nn.LRU{States: 2}, chain{nn.Unroll{}, nn.StepDense{Out: 2, NoBias: true}}, chain{nn.StepMean{}, nn.Dense{NoBias: true}}
	for why, model := range map[string]nn.Layer{
		"no state-space layer": models.Linear(),
		"has bn1":              models.SSM{System: lru, Width: 2, Options: models.Options{BatchNorm: true}},
		"stepfc1 has a bias":   chain{nn.Unroll{}, nn.StepDense{Out: 2}, lru, decoder},
		" fc1 has a bias":      chain{encoder, lru, nn.StepMean{}, nn.Dense{}},
		"at lru1":              chain{nn.Unroll{}, lru, decoder},
		"at fc1":               chain{encoder, lru, nn.Dense{NoBias: true}},
		"at tanh1":             chain{encoder, lru, decoder, nn.Tanh{}},
		"at add1":              chain{encoder, nn.Residual{Body: chain{lru, lru}}, decoder},
		"at lru2":              chain{encoder, nn.Residual{Body: lru, Shortcut: lru}, decoder},
		"at relu1":             chain{encoder, lru, nn.StepDense{}, nn.Tanh{}, nn.StepDense{}, nn.ReLU{}, nn.StepDense{}, decoder},
	} {
		n := train(t, model)
		for _, weights := range [][]measures.Tensor{nil, n.weights} {
			if _, err := systems.StackOf(n.setup, weights); !errors.Is(err, measures.ErrNotApplicable) || !strings.Contains(err.Error(), why) {
				t.Errorf("want %q, got %v", why, err)
			}
		}
	}
	twice := train(t, chain{nn.Unroll{}, nn.LPV{States: 2, Solver: nn.Euler}, nn.ODE{Steps: 1}, nn.ODE{Steps: 1}})
	_, err := systems.FieldOf(twice.setup, nil)
	_, err2 := systems.LPVOf(twice.setup, nil)
	if !errors.Is(err, measures.ErrNotApplicable) || !errors.Is(err2, measures.ErrNotApplicable) {
		t.Errorf("got %v and %v", err, err2)
	}
}

func TestTheFieldFollowedByHandGivesTheNetworksOutput(t *testing.T) {
	n := train(t, models.NeuralODE{Width: 3, Solver: nn.Euler, Steps: 5, Options: models.Options{Activation: nn.Tanh{}}})
	field, err := systems.FieldOf(n.setup, n.weights)
	plantest.Must(t, err)
	dense := func(name string, x []float64) []float64 {
		w, bias, err := layers.WeightAndBias(n.weights, name, 0, len(x))
		plantest.Must(t, err)
		return apply(systems.Affine{Weight: mat.NewDense(len(bias), len(x), w.Data), Bias: bias}, x)
	}
	h := dense("fc1", slices.Concat(n.steps...))
	for range 5 {
		floats.AddScaled(h, 0.2, apply(field, each(h, math.Tanh)))
	}
	n.agree(t, dense("fc2", h))
}

// With u and p held, a step is exactly the exponential of [[A(p), B(p)·u], [0, 0]]·Step.
func TestTheLPVSystemSolvedExactlyGivesTheNetworksOutput(t *testing.T) {
	const states, inputs = 3, 6
	n := train(t, models.LPV{States: states, Scheduling: 2, Step: 0.02})
	system, err := systems.LPVOf(n.setup, n.weights)
	plantest.Must(t, err)
	x, y := append(make([]float64, states), 1), []float64(nil)
	for _, step := range n.steps {
		at := func(matrices []*mat.Dense) *mat.Dense {
			sum := mat.DenseCopyOf(matrices[0])
			for k, p := range step[inputs:] {
				sum.Apply(func(i, j int, v float64) float64 { return v + max(-1, min(p, 1))*matrices[k+1].At(i, j) }, sum)
			}
			return sum
		}
		var flow, moved mat.Dense
		flow.Augment(at(system.A), mat.NewVecDense(states, times(at(system.B), step[:inputs])))
		square := flow.Grow(1, 0).(*mat.Dense)
		square.Scale(system.Step, square)
		moved.Exp(square)
		x = times(&moved, x)
		y = times(at(system.C), x[:states])
	}
	n.agree(t, y)
}

func (n trained) draw(t *rapid.T, limit float32) {
	for _, w := range n.weights {
		copy(w.Floats(), rapid.SliceOfN(rapid.Float32Range(-limit, limit), len(w.Floats()), len(w.Floats())).Draw(t, w.Name))
	}
}

func TestAnyParametersGivePolesInsideTheUnitCircle(t *testing.T) {
	n := train(t, chain{nn.Unroll{}, nn.StepDense{Out: 1}, nn.LRU{States: 4}, nn.S4D{States: 4}, nn.S5{States: 4}, nn.Dense{}})
	property.Check(t, func(t *rapid.T) {
		n.draw(t, 40)
		all, err := systems.Diagonals(n.setup, n.weights)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range all {
			if i := slices.IndexFunc(d.A, func(pole complex128) bool { return !(cmplx.Abs(pole) <= 1-9e-6) }); i >= 0 {
				t.Fatalf("%s has a pole of radius %v", d.Name, cmplx.Abs(d.A[i]))
			}
		}
	})
	n.weights[slices.IndexFunc(n.weights, func(w measures.Tensor) bool { return w.Name == "lru1.theta_log" })].Floats()[0] = 100
	if _, err := systems.Diagonals(n.setup, n.weights); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("an infinite phase gives %v", err)
	}
}

// Q = I shows the weighted Lyapunov operator to be stable.
func TestAnyParametersGiveAStableLPVSystem(t *testing.T) {
	const states, signals = 3, 2
	n := train(t, models.LPV{States: states, Scheduling: signals, Solver: nn.Euler})
	property.Check(t, func(t *rapid.T) {
		n.draw(t, 10)
		system, err := systems.LPVOf(n.setup, n.weights)
		if err != nil {
			t.Fatal(err)
		}
		var sum, square mat.Dense
		sum.Add(system.A[0], system.A[0].T())
		for _, a := range system.A[1:] {
			square.Mul(a.T(), a)
			sum.Add(&sum, &square)
		}
		var eigen mat.EigenSym
		eigen.Factorize(mat.NewSymDense(states, sum.RawMatrix().Data), false)
		if top := slices.Max(eigen.Values(nil)); !(top <= -signals-0.019) {
			t.Fatal("the largest eigenvalue is", top)
		}
	})
}
