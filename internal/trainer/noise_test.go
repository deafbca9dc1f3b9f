package trainer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// flatLoss is 0 everywhere, so that only noise moves the weights.
type flatLoss struct{}

func (flatLoss) Rows(_ *nn.Builder, output, _ *ops.Node) (*ops.Node, error) {
	return ops.Filled(ops.SumAxes(output, 1, 2), 0), nil
}

// The network of increments is 3-3-2.
const (
	inFC1 = 3*3 + 3
	width = inFC1 + 3*2 + 2
	sigma = 0.3
)

// increments returns what each of many steps adds to θ. Each sets out from 0, since
// after one huge jump float32 would lose the small ones.
func increments(t *testing.T, noise optim.Noise) []float32 {
	const steps = 20_000
	set, err := data.FromSlices(data.Slices{TrainX: make([]float32, 5*3), TrainLabels: make([]int, 5)}, data.Options{})
	plantest.Must(t, err)
	o := plain(t, set, models.MLP(3), flatLoss{})
	o.Noise = noise
	tr, origin, sample := start(t, 1, o), network.Values{Weights: make([]float32, width)}, make([]float32, steps*width)
	for step := range steps {
		tr.Load(trainer.State{Step: step, Values: origin})
		advance(t, tr, 1).Storage().Weights.Read(sample[step*width:][:width])
	}
	return sample
}

// inBothForms gives a test the law of the stable noise for any α: its scale is σ·η^(1/α).
func inBothForms(t *testing.T, test func(t *testing.T, noise optim.Noise, stable func(alpha float64) law)) {
	for name, form := range map[string]func(alpha, scale float64) law{"coordinates": independent, "isotropic": isotropic} {
		t.Run(name, func(t *testing.T) {
			noise := optim.Noise{Stable: sigma, Isotropic: name == "isotropic"}
			test(t, noise, func(alpha float64) law { return form(alpha, sigma*math.Pow(rate, 1/alpha)) })
		})
	}
}

func TestLangevinNoiseIsWhiteAndGaussian(t *testing.T) {
	for _, isa := range kernel.Supported() {
		t.Run(string(isa), func(t *testing.T) {
			defer kernel.Use(isa)()
			sample := increments(t, optim.Noise{Langevin: sigma})
			gaussian(sigma*sigma*rate).check(t, sample, 1)
			gaussian(sigma*sigma*rate).check(t, sample, 2*width) // two steps at a time
		})
	}
}

// A noiseless twin takes each step from the same state. The mean of n squares of
// standard normal draws has the standard error √(2/n).
func TestLangevinVarianceFollowsTheScheduledRate(t *testing.T) {
	o := onDigits(t, models.MLP(500))
	o.Optimizer, o.Schedule = optim.Adam{LR: rate}, optim.StepDecay{Steps: 1, Gamma: 0.5}
	twin := start(t, 1, o)
	o.Noise.Langevin = sigma
	noisy := start(t, 1, o)
	for step := range 4 {
		twin.Load(noisy.State())
		with, without := advance(t, noisy, 1).State().Weights, advance(t, twin, 1).State().Weights
		n, variance := float64(len(with)), 0.0
		for i := range with {
			variance += math.Pow(float64(with[i]-without[i]), 2) / n
		}
		if want := sigma * sigma * rate / math.Exp2(float64(step)); !testutil.Near(variance/want, 1, 5*math.Sqrt(2/n)) {
			t.Errorf("update %d has the variance %v, want %v", step+1, variance, want)
		}
	}
}

func TestStableNoiseHasItsCharacteristicFunction(t *testing.T) {
	inBothForms(t, func(t *testing.T, noise optim.Noise, stable func(float64) law) {
		for _, noise.Alpha = range testutil.Size([]float64{0.7, 1, 1.5, 1.8, 2}, []float64{1.5}) {
			for _, isa := range kernel.Supported() {
				t.Run(fmt.Sprint(noise.Alpha, "/", isa), func(t *testing.T) {
					defer kernel.Use(isa)()
					sample := increments(t, noise)
					stable(noise.Alpha).check(t, sample, width)
					if !noise.Isotropic {
						stable(noise.Alpha).check(t, sample, 1) // all coordinates pooled
					}
				})
			}
		}
	})
}

func TestStableStepsAreIndependent(t *testing.T) {
	inBothForms(t, func(t *testing.T, noise optim.Noise, stable func(float64) law) {
		noise.Alpha = 1.2
		stable(1.2).beside(width, stable(1.2)).check(t, increments(t, noise), 2*width)
	})
}

func TestTheTwoNoisesAddIndependently(t *testing.T) {
	inBothForms(t, func(t *testing.T, noise optim.Noise, stable func(float64) law) {
		noise.Langevin, noise.Alpha = sigma, 1.6
		stable(1.6).plus(gaussian(sigma*sigma*rate)).check(t, increments(t, noise), width)
	})
}

func TestAlphaByLayer(t *testing.T) {
	inBothForms(t, func(t *testing.T, noise optim.Noise, stable func(float64) law) {
		noise.Alpha, noise.LayerAlpha = 1.2, map[string]float64{"fc2": 1.3}
		stable(1.2).beside(inFC1, stable(1.3)).check(t, increments(t, noise), width)
	})
}

func TestAlphaByStep(t *testing.T) {
	inBothForms(t, func(t *testing.T, noise optim.Noise, stable func(float64) law) {
		noise.AlphaAt = func(step int, layer string, _ []float32) float64 {
			if step%2 == 1 && layer == "fc1" {
				return 1
			}
			return 1.7
		}
		odd := stable(1).beside(inFC1, stable(1.7))
		odd.beside(width, stable(1.7)).check(t, increments(t, noise), 2*width)
	})
}

func TestAlphaAtSeesTheWeightsBeforeTheUpdate(t *testing.T) {
	var seen []float32
	o := onDigits(t, models.CNN([]int{2}))
	o.Noise = optim.Noise{Stable: 0.01, AlphaAt: func(_ int, _ string, theta []float32) float64 {
		seen = slices.Clone(theta)
		return 2
	}}
	tr := advance(t, start(t, 1, o), 1)
	before := o.Network.Params.ToTorch(tr.State().Weights)
	if advance(t, tr, 1); !slices.Equal(seen, before) {
		t.Error("it was shown other weights, or not in PyTorch's order")
	}
}

func TestNoiseForAnUnknownLayerIsRefused(t *testing.T) {
	o := onDigits(t, models.MLP(3))
	o.Noise = optim.Noise{Stable: 1, Alpha: 1, LayerAlpha: map[string]float64{"fc3": 2}}
	if err := o.Check(); err == nil || !strings.Contains(err.Error(), `"fc3"; those with parameters are [fc1 fc2]`) {
		t.Errorf("got %v", err)
	}
}
