//go:build !windows

package gpu_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/cuda"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

const steps, window = 50, 50

// config has 5 steps to an epoch, the last one short.
func config(model nn.Layer) gengap.Config {
	return gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 70, TestRows: 30})), Model: model, Batch: 16, Steps: steps, Threads: 2}
}

// busy has every source of state and randomness.
func busy(model models.Model) gengap.Config {
	c := config(model.With(models.Options{BatchNorm: true, Dropout: 0.2}))
	c.Optimizer, c.Schedule, c.Clip = optim.SGD{LR: 0.02, Momentum: 0.9, WeightDecay: 0.01}, optim.Cosine{}, 2
	c.Noise, c.Augment = optim.Noise{Langevin: 0.001, Stable: 0.001, Alpha: 1.8}, data.Augment{Crop: 1, Flip: true}
	return c
}

func onGPU(c gengap.Config) gengap.Config {
	c.Device = cuda.Device{}
	return c
}

// gain is a user's layer, of stock ops.
type gain struct{}

func (gain) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.BroadcastHadamardProd(x, b.Param(b.Name("gain")+".weight", 1, x.Shape()[1]), nil, []byte{0})
}

// sights holds what a run showed, by name.
type sights map[string][]float64

func (s sights) add(what string, tensors ...measures.Tensor) {
	for _, t := range tensors {
		for _, x := range t.Floats() {
			s[what] = append(s[what], float64(x))
		}
	}
}

// watch trains with the three captures, and returns all that they showed.
func watch(t *testing.T, c gengap.Config) sights {
	t.Helper()
	seen := sights{}
	res, err := gengap.Train(t.Context(), c,
		hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: window}, trajectory.PHDim{Window: window, Metric: measures.Loss},
			measures.IfApplicable(topology.NeuralPersistence{}), measures.IfApplicable(tangent.Sensitivity{Rows: 2})),
		hooks.Func(hooks.EverySteps(10), func(_ context.Context, e hooks.Event) error {
			seen.add("batch inputs", measures.Tensor{Value: e.Batch().Inputs()})
			seen.add("batch activations", e.Batch().Activations()...)
			seen.add("batch gradients", e.Batch().Gradients()...)
			return nil
		}),
		hooks.Func(hooks.AtEnd(), func(ctx context.Context, e hooks.Event) error {
			activations, err := e.Activations(ctx, e.Sample(20))
			seen.add("activations", activations...)
			seen.add("weights", append(e.Weights(), e.Statistics()...)...)
			for _, metric := range []measures.Metric{measures.Euclidean, measures.Loss, measures.Error} {
				distances, failure := e.Distances(ctx, measures.Window{Size: window, Metric: metric}) // the last is replayed
				if err = errors.Join(err, failure); failure == nil {
					for i := range window * window {
						seen[string(metric)] = append(seen[string(metric)], distances.At(i/window, i%window))
					}
				}
			}
			return err
		}))
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range res.History() {
		seen[v.Key] = append(seen[v.Key], v.Number) // NaN if it is undefined, which agrees with nothing
	}
	for _, loss := range res.BatchLosses() {
		seen["batch losses"] = append(seen["batch losses"], float64(loss))
	}
	return seen
}

// agree holds each array to a tolerance times its largest size.
func agree(t *testing.T, got, want sights, tolerance float64) {
	t.Helper()
	if a, b := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(a, b) {
		t.Fatalf("saw %v, want %v", a, b)
	}
	for what, values := range want {
		scale := max(slices.Max(values), -slices.Min(values))
		for i, x := range values {
			if y := got[what][i]; !testutil.Near(y, x, tolerance*scale) {
				t.Errorf("%s[%d] is %v, want %v", what, i, y, x)
				break
			}
		}
	}
}

func TestTrainingAndCapturesAgreeWithTheCPU(t *testing.T) {
	useGPU(t)
	gpu.SmallScratch(t, 10_000)
	adam, adversarial := config(models.MLP(16).With(models.Options{Activation: nn.GELU{}})), config(models.MLP(16))
	adam.Optimizer, adam.Noise = optim.AdamW{LR: 0.003, WeightDecay: 0.1}, optim.Noise{Stable: 0.001, Alpha: 1.5, Isotropic: true}
	adversarial.Init.Adversarial = &gengap.Adversarial{Copies: 2, Steps: 20}
	tokens := config(nn.Sequential{nn.Embedding{Out: 4}, nn.Attention{Heads: 2, Causal: true}, nn.Tanh{}, nn.Dense{}})
	tokens.Data = must(data.Load(t.Context(), "modular:prime=11", data.Options{TrainRows: 70}))
	recipe := config(models.CNN([]int{4}, 12))
	recipe.Loss, recipe.ClassWeights, recipe.TestViews = nn.CrossEntropy{Smoothing: 0.2}, gengap.ClassWeights{Balanced: true}, gengap.SixViews
	recipe.Augment = data.Augment{Crop: 1, Padding: data.BlackPadding, Flip: true, AlternateFlips: true, Cutout: 2, Mixup: 0.5}
	for name, c := range map[string]gengap.Config{
		"MLP": config(models.MLP(24, 12)), "CNN": config(models.CNN([]int{4, 6}, 12)),
		"busy MLP": busy(models.MLP(80, 9)), "busy CNN": busy(models.CNN([]int{4, 6}, 12)),
		"Adam": adam, "adversarial": adversarial, "recipe": recipe,
		"sequences": config(nn.Sequential{
			nn.Unroll{}, nn.LRU{States: 3}, nn.GLU{}, nn.S4D{States: 2}, nn.S5{States: 3}, nn.LPV{States: 2, Solver: nn.Euler}, nn.ODE{Activation: nn.Tanh{}, Steps: 1}, nn.Tanh{}, nn.Dense{},
		}),
		"ViT":       config(nn.Sequential{nn.Conv{Out: 4}, nn.GroupNorm{Groups: 2}, models.ViT{Width: 6, Blocks: 1, Heads: 2, Options: models.Options{Activation: nn.GELU{}}}}),
		"tokens":    tokens,
		"stock ops": config(nn.Sequential{nn.Dense{Out: 8}, gain{}, nn.Tanh{}, nn.Dense{}}),
	} {
		t.Run(name, func(t *testing.T) { agree(t, watch(t, onGPU(c)), watch(t, c), 1e-4) })
	}
}

func weightsOf(t *testing.T, res *gengap.Result) sights {
	t.Helper()
	seen := sights{}
	if err := res.Inspect(func(v measures.View) error {
		seen.add("weights", append(v.Weights(), v.Statistics()...)...)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return seen
}

// interrupted trains for some steps on one device, and to the end on another.
func interrupted(t *testing.T, first, second gengap.Config) *gengap.Result {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hook := hooks.Func(hooks.EverySteps(13), func(context.Context, hooks.Event) error {
		cancel()
		return nil
	})
	first.Dir = t.TempDir()
	second.Dir = first.Dir
	if res, err := gengap.Train(ctx, first, hook); !errors.Is(err, context.Canceled) || res.Steps != 13 {
		t.Fatalf("the run was not interrupted at step 13: %v", err)
	}
	return must(gengap.Train(t.Context(), second, hook))
}

func TestAnAverageAndAPlateauAgreeWithTheCPU(t *testing.T) {
	useGPU(t)
	c := busy(models.CNN([]int{4}, 12))
	c.Average, c.Schedule = optim.SWA{FromStep: 10}, optim.Plateau{Key: "train_loss", Patience: 1, Threshold: 0.5, Gamma: 0.5}
	want := weightsOf(t, must(gengap.Train(t.Context(), c)))
	agree(t, weightsOf(t, interrupted(t, onGPU(c), onGPU(c))), want, 1e-4)
}

func TestTheBitsRepeat(t *testing.T) {
	useGPU(t)
	c := onGPU(busy(models.CNN([]int{4}, 12)))
	want := weightsOf(t, must(gengap.Train(t.Context(), c)))
	agree(t, sights{"weights": watch(t, c)["weights"]}, want, 0)
	agree(t, weightsOf(t, interrupted(t, c, c)), want, 0)

	results, group := make([]*gengap.Result, 6), new(sync.WaitGroup)
	for i := range results {
		group.Go(func() { results[i] = must(gengap.Train(t.Context(), c)) })
	}
	group.Wait()
	for _, res := range results {
		agree(t, weightsOf(t, res), want, 0)
	}
}

func TestARunResumesOnTheOtherDevice(t *testing.T) {
	useGPU(t)
	c := busy(models.MLP(12))
	whole := interrupted(t, c, c)
	files := func(res *gengap.Result) string { return fmt.Sprint(must(os.ReadDir(res.Config.Dir))) }
	for _, res := range []*gengap.Result{interrupted(t, c, onGPU(c)), interrupted(t, onGPU(c), c)} {
		if agree(t, weightsOf(t, res), weightsOf(t, whole), 1e-4); files(res) != files(whole) {
			t.Errorf("the folder holds %s, and on the CPU %s", files(res), files(whole))
		}
	}
}

// The CPU cannot replay a GPU's bits, and must not pass its own path off as that run's.
func TestAWindowIsReplayedOnlyByItsOwnDevice(t *testing.T) {
	useGPU(t)
	c, m := onGPU(config(models.MLP(12))), trajectory.StepLength{Window: window}
	res := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), m)))
	want := res.Value("step_length/euclidean").Number
	if got := must(res.Measure(t.Context(), m))[0].Number; got != want {
		t.Errorf("replayed, the steps are %v long, and were %v", got, want)
	}
	res.Config.Device = nil
	_, err := res.Measure(t.Context(), m)
	says(t, err, "--device", "--keep-trajectory")

	c.Dir, c.KeepTrajectory = t.TempDir(), true
	res = must(gengap.Train(t.Context(), c))
	for _, res.Config.Device = range []gengap.Device{nil, cuda.Device{}} {
		agree(t, sights{"kept": {must(res.Measure(t.Context(), m))[0].Number}}, sights{"kept": {want}}, 1e-5)
	}
}

func TestOnlyTheLossesComeBackUnlessAHookAsks(t *testing.T) {
	useStandIn(t, nil)
	traffic := func(steps int) (counts [4]int64) {
		c, windowed := onGPU(config(models.MLP(24))), hooks.Measure(hooks.AtEnd(),
			trajectory.StepLength{Window: window}, trajectory.PHDim{Window: window, Metric: measures.Error})
		c.Batch, c.Steps, c.Evaluate = 10, steps, hooks.AtEnd()
		must(gengap.Train(t.Context(), c, windowed, hooks.Func(hooks.EverySteps(1), func(context.Context, hooks.Event) error { return nil })))
		for i, name := range []string{"bytes in", "bytes out", "graph launches", "kernel launches"} {
			counts[i] = standIn.swap(name, 0)
		}
		return counts
	}
	traffic(steps)
	short, long := traffic(steps), traffic(steps+1)
	// In go the rows, the clock and the optimiser's coefficients. Before a hook, a second graph finds two norms.
	if want := [4]int64{short[0] + 4*(10+2+8), short[1] + 4*(10+2), short[2] + 2, short[3]}; long != want {
		t.Errorf("with one more step the traffic is %v, want %v", long, want)
	}
	weights := int64(4 * (65*24 + 25*10))
	if short[1] > window*weights/4 {
		t.Errorf("%d bytes came back, where the window has %d", short[1], window*weights)
	}
}
