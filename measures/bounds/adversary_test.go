package bounds

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

type squared struct{}

func (squared) Build(_ *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.Square(x)
}

// Only the join shows that the body ended in ops of its own.
func TestUnknownOpsInAResidualBodyAreNotCounted(t *testing.T) {
	block := nn.Residual{Body: nn.Sequential{nn.Dense{}, squared{}}, Shortcut: nn.Dense{}}
	run := bounded(t, gengap.Config{Data: images.draw(0, 30, 5, data.Options{}), Model: nn.Sequential{block}, Steps: 1})
	for _, key := range []string{"vc_bound", "rademacher/massart"} {
		if r := run.Value(key); r.Undefined == "" {
			t.Errorf("%s is %v, %s", key, r.Number, standing(r))
		}
	}
}

// valuesWith gives a measure's values for a model with other weights.
func valuesWith(t *testing.T, c gengap.Config, theta []float32, m measures.Measure) (values []measures.Value) {
	c.Steps, c.Threads = 1, 1
	err := must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) (err error) {
		values, err = m.Measure(t.Context(), must(v.With(theta)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// The classes' weights differ by 2⁻²⁰ at most, and each input picks one feature. Rounding to whole
// numbers blows that up to a margin of 1, with which any labels can be stored. Here they are
// coin flips, so the risk is ½.
func TestLabelsThatAreStoredInRoundingAreNotCertified(t *testing.T) {
	const n, features = 200, 4000
	random, s := rand.New(rand.NewPCG(7, 7)), data.Slices{TrainX: make([]float32, n*features)}
	theta := append(make([]float32, 2*features), 1<<23, 1<<23)
	for i := range n {
		j, label := random.IntN(features), random.IntN(2)
		s.TrainX[i*features+j], s.TrainLabels = 1, append(s.TrainLabels, label)
		theta[label*features+j], theta[(1-label)*features+j] = 0.5+0x1p-20, 0.5
	}
	s.TestX, s.TestLabels = s.TrainX, s.TrainLabels
	c := gengap.Config{Data: must(data.FromSlices(s, data.Options{Unscaled: true})), Model: models.Linear()}
	if got := valuesWith(t, c, theta, SpectralMargin{})[4]; !(got.Number >= 0.5) {
		t.Errorf("%s is %v", got.Key, got.Number)
	}
}

// The same can be done with offsets that vanish when batch normalisation is folded.
func TestOffsetsThatCancelGiveNoCertificate(t *testing.T) {
	set := must(data.FromSlices(data.Slices{TrainX: []float32{1, -1}, TrainLabels: []int{0, 1}, TestX: []float32{1}, TestLabels: []int{0}}, data.Options{}))
	layers := []measures.Layer{{Name: "fc1", Kind: measures.Dense, Shape: []int{2}}, {Name: "bn1", Kind: measures.BatchNorm, Shape: []int{2}}}
	pair := func(name string, x float32) fakeview.Array {
		return fakeview.Array{Name: name, Shape: []int{2}, Data: []float32{x, x}}
	}
	for offset, want := range map[float32]measures.Kind{1 << 23: measures.BoundTerm, -1 << 23: measures.BoundTerm, 100: measures.Certificate} {
		v := recorded{outputs: []float32{1, 0, 0, 1}, View: fakeview.View{
			Data: set, Layers: layers, Fixed: []fakeview.Array{pair("bn1.running_mean", offset), pair("bn1.running_var", 1)},
			Trained: []fakeview.Array{{Name: "fc1.weight", Shape: []int{2, 1}, Data: []float32{0.5, -0.5}}, pair("bn1.weight", 1), pair("bn1.bias", offset)},
		}}
		if got := fakeview.Take(t, Rademacher{}, v)["rademacher"]; got.Kind != want {
			t.Errorf("offsets of %v give a %s", offset, got.Kind)
		}
	}
}

// P, the walk without gradients, is stepped here from the run's own weights. With all but no noise,
// what is left of each step is the push of the data.
func TestEnergyCoversThePushesWithMomentumDecayClippingAndMinibatches(t *testing.T) {
	const sigma, decay, steps = 1e-9, 0.3, 12
	for _, o := range []optim.SGD{{}, {Momentum: 0.9}, {Momentum: 0.9, Nesterov: true}} {
		o.LR, o.WeightDecay = 0.1, decay
		run := bounded(t, gengap.Config{
			Data: images.draw(0, 30, 5, data.Options{}), Batch: 8, Steps: steps, Clip: 0.5,
			Optimizer: o, Schedule: optim.Cosine{}, Noise: optim.Noise{Langevin: sigma},
		})
		var last []float32
		velocity, pushed := map[int]float64{}, 0.0
		err := run.Inspect(func(v measures.View) error {
			return v.Revisit(t.Context(), steps+1, func(v measures.View) error {
				theta, rate := measures.Flatten(v.Weights()), v.Optimizer().Rate
				for i, w := range last {
					velocity[i] = o.Momentum*velocity[i] + decay*float64(w)
					drift := velocity[i]
					if o.Nesterov {
						drift = decay*float64(w) + o.Momentum*velocity[i]
					}
					pushed += math.Pow(float64(theta[i]-w)+rate*drift, 2) / (sigma * sigma * rate)
				}
				last = theta
				return nil
			})
		})
		energy := run.Value("sgld_bound/energy").Number
		if err != nil || !(energy > pushed*(1-1e-4)) || o.Momentum == 0 && !(energy <= pushed*(1+1e-4)) {
			t.Errorf("%+v: the energy is %v, and the pushes give %v; %v", o, energy, pushed, err)
		}
	}
}

// With one hidden unit the best network for given signs is found by a search over its direction.
// The bounds are for any width, so they must lie above that.
func TestDeepComplexitiesAreAboveThoseFoundBySearch(t *testing.T) {
	const n, turns = 8, 180
	random := rand.New(rand.NewPCG(9, 9))
	chain := layers.New(nil, []measures.Layer{{Kind: measures.Dense}, {Kind: measures.ReLU}, {Kind: measures.Dense}})
	operators := []linear.Operator{linear.Dense(1, 1, []float64{3}), linear.Dense(1, 1, []float64{1})}
	operators[0].Bias, operators[1].Bias = []float64{4}, []float64{1}
	for _, scale := range []float64{1e-3, 1, 1e3} {
		x := make([]float64, n)
		for i := range x {
			x[i] = scale * random.NormFloat64()
		}
		var euclidean, absolute float64
		for signs := range 1 << n {
			var bestEuclidean, bestAbsolute float64
			for turn := range turns {
				w, b := math.Sincos(2 * math.Pi * float64(turn) / turns)
				var unit, constant float64
				for i := range x {
					sign := float64(signs>>i&1*2 - 1)
					unit, constant = unit+sign*max(0, w*x[i]+b), constant+sign
				}
				bestEuclidean = max(bestEuclidean, math.Sqrt2*math.Hypot(5*unit, constant))
				bestAbsolute = max(bestAbsolute, 2*max(7*math.Abs(unit)/(math.Abs(w)+math.Abs(b)), math.Abs(constant)))
			}
			euclidean, absolute = euclidean+bestEuclidean/(n<<n), absolute+bestAbsolute/(n<<n)
		}
		squares := []float64{floats.Dot(x, x)}
		for found, b := range map[float64]ball{euclidean: frobeniusBall(operators, squares, n), absolute: infBall(chain, operators, squares, n)} {
			if ratio := b.complexity(b.norms) / found; !(ratio >= 1 && ratio <= 6) {
				t.Errorf("at a scale of %v, the bound from %s is %v times what was found", scale, b.name, ratio)
			}
		}
	}
}
