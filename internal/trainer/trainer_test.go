package trainer_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// plain returns the options of SGD at a constant rate.
func plain(t *testing.T, set *data.Set, model nn.Layer, loss nn.Loss) trainer.Options {
	spec := network.Spec{Input: set.Shape(), Outputs: set.Outputs(), Classify: true}
	spec.Model = func(t *network.Trace, x *ops.Node) (*ops.Node, error) { return model.Build((*nn.Builder)(t), x) }
	spec.Loss = func(t *network.Trace, y, target *ops.Node) (*ops.Node, error) {
		return loss.Rows((*nn.Builder)(t), y, target)
	}
	n, err := network.New(spec)
	plantest.Must(t, err)
	return trainer.Options{Network: n, Source: set.Train(), Batch: 1, Optimizer: optim.SGD{LR: rate}, Schedule: optim.Constant{}}
}

const rate = 0.04

// onDigits has three steps in an epoch, of 32, 32 and 7 rows.
func onDigits(t *testing.T, model nn.Layer) trainer.Options {
	set, err := data.Digits().With(data.Options{TrainRows: 71})
	plantest.Must(t, err)
	o := plain(t, set, model, nn.CrossEntropy{})
	o.Batch = 32
	return o
}

// elaborate returns runs that use every part of a step, and are wide enough for several threads.
func elaborate(t *testing.T) map[string]trainer.Options {
	options := models.Options{BatchNorm: true, Dropout: 0.2}
	runs := map[string]trainer.Options{}
	for name, model := range map[string]models.Model{"mlp": models.MLP(200, 50), "cnn": models.CNN([]int{12, 20}, 70)} {
		o := onDigits(t, model.With(options))
		o.Optimizer, o.Schedule, o.Steps = optim.Adam{LR: 0.001}, optim.WarmUp{Steps: 5, Then: optim.Cosine{}}, 100
		o.Clip, o.Augment = 1, data.Augment{Crop: 1, Flip: true}
		o.Noise = optim.Noise{Langevin: 0.01, Stable: 0.01, Alpha: 1.8, LayerAlpha: map[string]float64{"fc2": 1.5}, Isotropic: name == "cnn"}
		if name == "cnn" {
			o.Augment = data.Augment{Crop: 1, Padding: data.ReflectPadding, Flip: true, AlternateFlips: true, Cutout: 2, Mixup: 0.5}
		}
		runs[name] = o
	}
	return runs
}

func start(t *testing.T, threads int, o trainer.Options) *trainer.Trainer {
	device := cpu.New[float32](threads)
	t.Cleanup(device.Close)
	tr, err := trainer.New(device, o)
	plantest.Must(t, err)
	var s trainer.State
	s.Weights, err = o.Network.Params.Initial("pytorch", 1, 0)
	plantest.Must(t, err)
	s.Statistics, err = o.Network.Statistics.Initial("pytorch", 1, 0)
	plantest.Must(t, err)
	tr.Load(s)
	return tr
}

func advance(t *testing.T, tr *trainer.Trainer, steps int) *trainer.Trainer {
	for range steps {
		if loss, err := tr.Step(); err != nil || math.IsNaN(loss) {
			t.Fatalf("the loss is %v: %v", loss, err)
		}
	}
	return tr
}

func same(a, b trainer.State) bool {
	return a.Step == b.Step && slices.Equal(a.Weights, b.Weights) && slices.Equal(a.Statistics, b.Statistics) &&
		slices.EqualFunc(a.Moments, b.Moments, slices.Equal)
}

func TestAStepAllocatesNothing(t *testing.T) {
	for name, o := range elaborate(t) {
		for _, threads := range []int{1, 2} {
			if threads == 2 {
				o.Average = optim.SWA{FromStep: 1}
			}
			tr := start(t, threads, o)
			if count := testing.AllocsPerRun(4, func() { advance(t, tr, o.StepsPerEpoch()) }); count != 0 {
				t.Errorf("the %s on %d threads allocates %v times in an epoch", name, threads, count)
			}
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	for name, o := range elaborate(t) {
		if !same(advance(t, start(t, 1, o), 7).State(), advance(t, start(t, 3, o), 7).State()) {
			t.Errorf("the %s differs between 1 and 3 threads", name)
		}
	}
}

func TestAnyStretchCanBeReplayed(t *testing.T) {
	for name, o := range elaborate(t) {
		first := start(t, 1, o)
		beginning := trainer.State{Values: first.State().Values}
		middle := advance(t, first, 4).State()
		end := advance(t, first, 4).State()
		for _, tr := range []*trainer.Trainer{first, start(t, 1, o)} {
			for _, from := range []trainer.State{middle, beginning} {
				if tr.Load(from); !same(advance(t, tr, end.Step-from.Step).State(), end) {
					t.Errorf("the %s strays when replayed from step %d", name, from.Step)
				}
			}
		}
	}
}

func TestEachEpochHasEveryRowInAnOrderOfItsOwn(t *testing.T) {
	o := onDigits(t, models.Linear())
	reseeded, pretraining := o, o
	reseeded.Seed, pretraining.Phase = 1, "adversarial/"
	var orders [][]uint32
	for _, o := range []trainer.Options{o, reseeded, pretraining} {
		tr := start(t, 1, o)
		for range 2 {
			var order []uint32
			for range o.StepsPerEpoch() {
				order = append(order, advance(t, tr, 1).Minibatch().Rows...)
			}
			if sorted := slices.Compact(slices.Sorted(slices.Values(order))); len(order) != 71 || len(sorted) != 71 || sorted[70] != 70 {
				t.Errorf("an epoch has the rows %v", order)
			}
			if slices.ContainsFunc(orders, func(former []uint32) bool { return slices.Equal(former, order) }) {
				t.Errorf("the order %v came twice", order)
			}
			orders = append(orders, order)
		}
	}
}

// souring is a schedule whose third factor is not a number.
type souring struct{ optim.Constant }

func (souring) Factor(done int, _ optim.Length) float64 { return math.Sqrt(float64(1 - done)) }

func TestAFailedStepIsNotCounted(t *testing.T) {
	badSchedule, badAlpha := onDigits(t, models.Linear()), onDigits(t, models.Linear())
	badSchedule.Schedule = souring{}
	badAlpha.Noise = optim.Noise{Stable: 0.001, AlphaAt: func(step int, _ string, _ []float32) float64 { return float64(step) }}
	for want, o := range map[string]trainer.Options{"factor for step 3 is NaN": badSchedule, "alpha for fc1 at step 3 is 3": badAlpha} {
		tr := advance(t, start(t, 1, o), 2)
		before := tr.State()
		if _, err := tr.Step(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
		if diff := cmp.Diff(before, tr.State()); diff != "" {
			t.Errorf("after %q: %s", want, diff)
		}
	}
}
