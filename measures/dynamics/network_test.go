package dynamics

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// width is the number of features at each step, and of rows.
const width = 3

// sequences returns a set whose numbers are given by row, step and feature.
func sequences(steps int, value func(row, step, feature int) float64) *data.Set {
	x, y := make([]float32, width*steps*width), []float32{1, -1, 0.5}
	for i := range x {
		x[i] = float32(value(i/width/steps, i/width%steps, i%width))
	}
	return must(data.FromSlices(data.Slices{Shape: []int{1, steps, width}, TrainX: x, TrainY: y, TestX: x, TestY: y}, data.Options{Unscaled: true}))
}

func wave(row, step, feature int) float64 { return math.Sin(float64(1 + 7*row + 3*step + feature)) }

func trained(t *testing.T, model nn.Layer, set *data.Set, rate float64) *gengap.Result {
	return must(gengap.Train(t.Context(), gengap.Config{Data: set, Model: model, Optimizer: optim.Adam{LR: rate}, Frozen: rate == 0, Steps: 2, Threads: 1}))
}

func numbers(t *testing.T, res *gengap.Result, ms ...measures.Measure) map[string]float64 {
	t.Helper()
	byKey := map[string]float64{}
	for _, r := range must(res.Measure(t.Context(), ms...)) {
		if byKey[r.Key] = r.Number; r.Undefined != "" {
			t.Errorf("%s is undefined: %s", r.Key, r.Undefined)
		}
	}
	return byKey
}

// inspected returns what look finds in the view of a run's end.
func inspected[T any](res *gengap.Result, look func(measures.View) T) (found T) {
	err := res.Inspect(func(v measures.View) error {
		found = look(v)
		return nil
	})
	return must(found, err)
}

func weightOf(res *gengap.Result, name string) *mat.Dense {
	return inspected(res, func(v measures.View) *mat.Dense {
		w := v.Weights()[slices.IndexFunc(v.Weights(), func(w measures.Tensor) bool { return w.Name == name })]
		values, _ := kernel.Widen(nil, w.Floats())
		return mat.NewDense(w.Value.Shape()[0], len(values)/w.Value.Shape()[0], values)
	})
}

func TestNormsAreThoseOfTheLayersOwnResponse(t *testing.T) {
	const steps = 200
	impulses := sequences(steps, func(row, step, feature int) float64 {
		if step == 0 && row == feature {
			return 1
		}
		return 0
	})
	for name, layer := range map[string]nn.Layer{
		"lru1": nn.LRU{States: 5, MaxRadius: 0.85},
		"s4d1": nn.S4D{States: 4, MinStep: 0.3, MaxStep: 0.6},
		"s5_1": nn.S5{States: 4, MinStep: 0.3, MaxStep: 0.6},
	} {
		res := trained(t, nn.Sequential{nn.Unroll{}, layer, nn.StepMean{}, nn.Dense{}}, impulses, 0.02)
		response := inspected(res, func(v measures.View) []float32 {
			return must(v.Activations(t.Context(), v.Sample(measures.All), name))[0].Floats()
		})
		var h2, early, late float64
		var sums [width]float64
		for at, h := range response {
			h2, sums[at%width] = math.Hypot(h2, float64(h)), sums[at%width]+math.Abs(float64(h))
			if step := at / width % steps; step >= 3*steps/4 {
				late += math.Abs(float64(h))
			} else if step >= steps/2 {
				early += math.Abs(float64(h))
			}
		}
		got := numbers(t, res, H2Norm{}, L1Norm{}, SpectralRadius{})
		testutil.WantNearRelative(t, "H2 of "+name, got["h2_norm/"+name], h2, 2e-6)
		testutil.WantNearRelative(t, "ℓ1 of "+name, got["l1_norm/"+name], slices.Max(sums[:]), 2e-6)
		testutil.WantNearRelative(t, "the rate of decay of "+name, got["spectral_radius/"+name], math.Pow(late/early, 4.0/steps), 0.02)
	}
}

func TestSSMBoundFollowsItsFormula(t *testing.T) {
	set := sequences(6, wave)
	for _, mixing := range []models.Mixing{models.MLPMixing, models.GLUMixing} {
		res := trained(t, models.SSM{System: nn.LRU{States: 3, MaxRadius: 0.9}, Width: 4, Mixing: mixing, Skip: -0.5}, set, 0.02)
		got := numbers(t, res, SSMBound{}, H2Norm{}, L1Norm{})
		norm := func(name string) float64 { return mat.Norm(weightOf(res, name), math.Inf(1)) }
		var svd mat.SVD
		svd.Factorize(weightOf(res, "stepfc1.weight"), mat.SVDNone)
		encoder, decoder, h2, l1 := svd.Values(nil)[0], norm("fc1.weight"), got["h2_norm/lru1"], got["l1_norm/lru2"]
		var input float64
		for row := range width {
			square := 0.0
			for at := range 6 * width {
				square += math.Pow(wave(row, at/width, at%width), 2)
			}
			input = max(input, math.Sqrt(square))
		}

		var mus, cs [2]float64
		if mixing == models.MLPMixing {
			for i, pair := range [][2]string{{"stepfc2", "stepfc3"}, {"stepfc4", "stepfc5"}} {
				mus[i] = 2 * norm(pair[0]+".weight") * norm(pair[1]+".weight")
				cs[i] = 2*norm(pair[0]+".bias")*norm(pair[1]+".weight") + norm(pair[1]+".bias")
			}
		} else {
			mus[0] = 2 * 1.128905 * (4 + norm("glu1.weight")*h2*encoder*input)
			mus[1] = 2 * 1.128905 * (4 + norm("glu2.weight")*l1*(h2+0.5)*encoder*input)
		}
		mu, c := encoder*decoder*(mus[0]*h2+0.5)*(mus[1]*l1+0.5), decoder*(cs[0]*(mus[1]*l1+0.5)+cs[1])
		for key, want := range map[string]float64{
			"ssm_bound/input_norm": input, "ssm_bound/mu": mu, "ssm_bound/c": c, "ssm_bound": (mu*input + c) / math.Sqrt(width),
			"h2_norm": max(h2, got["h2_norm/lru2"]), "l1_norm": max(l1, got["l1_norm/lru1"]),
		} {
			testutil.WantNearRelative(t, string(mixing)+": "+key, got[key], want, 1e-6)
		}
	}
}

func TestSSMConstantsBoundTheNetwork(t *testing.T) {
	r := source(1)
	set := sequences(10, func(int, int, int) float64 { return 3 * r.NormFloat64() })
	for _, model := range []models.SSM{
		{System: nn.S4D{States: 2, MinStep: 0.1}, Width: 1, Blocks: 1},
		{System: nn.S5{States: 2, MinStep: 0.1}, Width: 2, NoSkip: true},
		{System: nn.LRU{States: 2, MaxRadius: 0.9}, Width: 1, Mixing: models.MLPMixing, Options: models.Options{Activation: nn.Sigmoid{}}},
	} {
		inspected(trained(t, model, set, 0.05), func(v measures.View) bool {
			limits := must(throughStack(t.Context(), 1, must(systems.StackOf(v.Setup(), v.Weights())), longestRow(set)))
			outputs, _ := kernel.Widen(nil, must(v.Outputs(t.Context(), v.Sample(measures.All))).Float32s())
			atMost(t, "an output", floats.Norm(outputs, math.Inf(1)), limits.size)
			atMost(t, "the outputs' limit", limits.size, limits.mu*longestRow(set)+limits.c)
			return true
		})
	}
}

func TestSSMBoundAgainstLength(t *testing.T) {
	model := models.SSM{System: nn.LRU{States: 2, MaxRadius: 0.9}, Width: 2, Mixing: models.MLPMixing, Options: models.Options{NoBias: true}}
	bound := func(steps int, amplitude float64) float64 {
		set := sequences(steps, func(int, int, int) float64 { return amplitude })
		return numbers(t, trained(t, model, set, 0), SSMBound{})["ssm_bound"]
	}
	short := bound(4, 1)
	testutil.WantNearRelative(t, "the bound at the same energy", bound(64, 0.25), short, 1e-14)
	testutil.WantNearRelative(t, "the bound at the same amplitude", bound(64, 1), 4*short, 1e-14)
}

func TestAnUnstableLayerLeavesTheOthersDefined(t *testing.T) {
	var blocks []systems.Diagonal
	for name, pole := range []complex128{0.6, -2} {
		s := single([]complex128{pole}, 1)
		blocks = append(blocks, systems.Diagonal{Name: string(rune('a' + name)), A: s.A, B: s.B, C: s.C})
	}
	values := must(eachBlock(t.Context(), 2, blocks, func(int) blockValue { return h2Value }))
	testutil.WantNearRelative(t, "the stable layer's H2", values[0].Number, 1.25, 1e-15)
	const why = "in b, the system is not stable: its spectral radius is 2"
	if values[1].Undefined != why {
		t.Errorf("the other has %+v", values[1])
	}
	stack := systems.Stack{Encoder: systems.Affine{Weight: scalar(1)}, Blocks: []systems.Block{{System: blocks[0]}, {System: blocks[1]}}}
	fails(t, failure(throughStack(t.Context(), 1, stack, 1)), measures.ErrUndefined, why)
}

func TestODEBoundOfANeuralODE(t *testing.T) {
	res := trained(t, models.NeuralODE{Width: 4}, sequences(2, wave), 0.05)
	var want float64
	for _, name := range []string{"ode1.weight", "ode1.bias"} {
		for _, x := range weightOf(res, name).RawMatrix().Data {
			want += math.Abs(x)
		}
	}
	got := must(res.Measure(t.Context(), ODEBound{}))
	testutil.WantNearRelative(t, "the measure", got[0].Number, want/math.Sqrt(width), 1e-14)
	testutil.WantNearRelative(t, "the norm", got[1].Number, want, 1e-14)
	if got[0].Kind != measures.Plain {
		t.Errorf("it is a %s", got[0].Kind)
	}
	fails(t, failure(res.Measure(t.Context(), ODEBound{Lambda: 1})), fault.ErrInput, "is for an LPV system")
}

func TestODEBoundOfAnLPVSystem(t *testing.T) {
	const steps, hold = 12, 0.05
	res := trained(t, models.LPV{States: 3, Scheduling: 2, Step: hold}, sequences(steps, wave), 0.05)
	got := must(res.Measure(t.Context(), ODEBound{}))
	if got[0].Kind != measures.BoundTerm {
		t.Errorf("it is a %s", got[0].Kind)
	}
	inspected(res, func(v measures.View) bool {
		s := must(systems.LPVOf(v.Setup(), v.Weights()))
		testutil.WantNearRelative(t, "the term", got[0].Number, must(LPVSystem{s.A, s.B, s.C}.H2(2))/math.Sqrt(width), 1e-15)
		for row, y := range must(v.Outputs(t.Context(), v.Sample(measures.All))).Float32s() {
			energy := 0.0
			for step := range steps {
				energy += hold * math.Pow(wave(row, step, 0), 2)
			}
			atMost(t, "an output", math.Abs(float64(y)), 3*got[1].Number*math.Sqrt(energy))
		}
		fails(t, failure(ODEBound{Lambda: 1.5}.Plan(v.Setup())), fault.ErrInput, "at least 2")
		fails(t, failure(ODEBound{Lambda: math.NaN()}.Plan(v.Setup())), fault.ErrInput, "lambda is NaN")
		values, err := ODEBound{Lambda: 100}.Measure(t.Context(), v)
		if err != nil || !strings.Contains(values[0].Undefined, "λ = 100") || values[0].On != measures.OnGap {
			t.Errorf("an unstable system gives %+v and %v, and not an undefined term on the gap", values, err)
		}
		return true
	})
}

func TestOtherNetworksAreDeclined(t *testing.T) {
	setup := inspected(trained(t, models.Linear(), sequences(2, wave), 0), measures.View.Setup)
	for _, m := range []measures.Planner{H2Norm{}, L1Norm{}, SpectralRadius{}, SSMBound{}, ODEBound{}} {
		fails(t, failure(m.Plan(setup)), measures.ErrNotApplicable, "the network has no")
	}
	large := measures.Setup{Layers: []measures.Layer{{Options: nn.Unroll{}}, {Options: nn.LPV{States: 101, Scheduling: 1}}}}
	fails(t, failure(ODEBound{}.Plan(large)), measures.ErrNotApplicable, "101 states")
}

func TestTheSSMBoundIsOnTheGapUnderAnyName(t *testing.T) {
	res := trained(t, models.SSM{}, sequences(4, wave), 0.01)
	must(res.Measure(t.Context(), SSMBound{}, measures.As("mine", SSMBound{})))
	own, renamed := res.Value("ssm_bound"), res.Value("mine")
	if own.On != measures.OnGap || renamed.On != measures.OnGap || own.Number != renamed.Number {
		t.Errorf("got %+v and %+v", own, renamed)
	}
}
