package trainer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// Muon, SAM and groups are compared with PyTorch in internal/testutil/parity.

// divided has several parts, of which one ends after step 3.
func divided(t *testing.T) trainer.Options {
	o := elaborate(t)["cnn"]
	o.Optimizer, o.SAM, o.Network.Frozen = optim.Muon{LR: 0.01, WeightDecay: 0.1, Rescale: true}, 0.05, []string{"conv1.weight", "bn2"}
	o.Groups = []optim.Group{
		{Params: []string{"conv1", "bn1"}, Optimizer: optim.SGD{LR: 0.1, Momentum: 0.5, WeightDecay: 0.1}, Schedule: optim.Linear{}, Epochs: 1},
		{Params: []string{"fc2"}, Optimizer: optim.RMSProp{LR: 0.001}},
	}
	return o
}

// onHost has a ready optimiser run as a user's would.
type onHost struct{ optim.Optimizer }

func TestPartsKeepTheirBitsOnAnyThreadsAndFromAnyStep(t *testing.T) {
	hosted := divided(t)
	hosted.Noise, hosted.Groups[1].Optimizer = optim.Noise{}, onHost{optim.Adam{LR: 0.001}}
	for _, o := range []trainer.Options{divided(t), hosted} {
		first := start(t, 1, o)
		states := []trainer.State{first.State()}
		for range 6 {
			states = append(states, advance(t, first, 1).State())
		}
		for _, tr := range []*trainer.Trainer{first, start(t, 3, o)} {
			for _, from := range []int{4, 0, 3, 2, 2} {
				if tr.Load(states[from]); !same(advance(t, tr, 6-from).State(), states[6]) {
					t.Errorf("%T strays when replayed from step %d", o.Groups[1].Optimizer, from)
				}
			}
		}
	}
}

func TestAStepInPartsAllocatesNothing(t *testing.T) {
	tr := advance(t, start(t, 2, divided(t)), 4)
	if count := testing.AllocsPerRun(2, func() { advance(t, tr, 3) }); count != 0 {
		t.Errorf("an epoch allocates %v times", count)
	}
}

func TestWhatIsFrozenGetsNoGradientDecayOrNoise(t *testing.T) {
	o := divided(t)
	tr := start(t, 1, o)
	frozen := o.Network.Frozen
	for epoch := range 2 {
		before, after := tr.State(), advance(t, tr, 3).State()
		gradient := network.Fetch(tr.Minibatch().Gradients)
		for _, e := range o.Network.Params {
			still, flat := slices.Equal(e.Of(before.Weights), e.Of(after.Weights)), kernel.SumSquares(e.Of(gradient)) == 0
			if want := e.NamedBy(frozen...); still != want || want && !flat {
				t.Errorf("in epoch %d, %s is still: %v; without gradient: %v", epoch+1, e.Name, still, flat)
			}
		}
		for _, e := range o.Network.Statistics {
			if still := slices.Equal(e.Of(before.Statistics), e.Of(after.Statistics)); still != (e.Layer() == "bn2") {
				t.Errorf("in epoch %d, %s is still: %v", epoch+1, e.Name, still)
			}
		}
		frozen = append(frozen, "conv1", "bn1")
	}
}

// counting counts the matrix products in the latest program.
type counting struct {
	network.Device
	products int
}

func (c *counting) Compile(code []network.Instruction) (backend.Program, error) {
	c.products = 0
	for _, in := range code {
		if _, product := in.Op.(backend.FusedMatMul); product {
			c.products++
		}
	}
	return c.Device.Compile(code)
}

func TestOnlyTheGradientsThatAreNeededAreComputed(t *testing.T) {
	const forward = 3
	for want, frozen := range map[int][]string{5: nil, 4: {"fc2"}, 3: {"fc1"}, 2: {"weight"}, 1: {"fc1", "fc2"}} {
		o, device := onDigits(t, models.MLP(9, 9)), &counting{Device: cpu.New[float32](1)}
		defer device.Close()
		o.Network.Frozen = frozen
		_, err := trainer.New(device, o)
		plantest.Must(t, err)
		if device.products != forward+want {
			t.Errorf("with %v frozen the backward pass has %d products, want %d", frozen, device.products-forward, want)
		}
	}
}

func TestNoiseFollowsEachGroupsRate(t *testing.T) {
	o := onDigits(t, models.MLP(200, 100))
	o.Groups = []optim.Group{{Params: []string{"fc2"}, Optimizer: optim.SGD{LR: 9 * rate}}}
	quiet := advance(t, start(t, 1, o), 1).State()
	o.Noise.Langevin = 0.5
	noisy := advance(t, start(t, 1, o), 1).State()
	for name, want := range map[string]float64{"fc1.weight": 0.5 * math.Sqrt(rate), "fc2.weight": 1.5 * math.Sqrt(rate)} {
		e, squares := o.Network.Params[o.Network.Params.Index(name)], 0.0
		for i, w := range e.Of(noisy.Weights) {
			squares += math.Pow(float64(w-e.Of(quiet.Weights)[i]), 2)
		}
		if got := math.Sqrt(squares / float64(e.Size())); !testutil.Near(got, want, 0.03*want) { // 5 standard errors
			t.Errorf("the noise in %s has the standard deviation %v, want %v", name, got, want)
		}
	}
}

// A radius too small to move any weight leaves SAM's second pass the same as its first.
func TestSAMSharesTheBatchItsMixingAndTheMasks(t *testing.T) {
	o := elaborate(t)["cnn"]
	o.Augment.Mixup = 1
	without := advance(t, start(t, 1, o), 1)
	o.SAM = 1e-30
	if with := advance(t, start(t, 1, o), 1); !same(with.State(), without.State()) {
		t.Error("the second pass gives another gradient")
	}
}
