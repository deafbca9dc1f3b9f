package run_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// diary is a hook without a plan, which hears every event.
type diary struct{ events []string }

func (d *diary) On(_ context.Context, e hooks.Event) error {
	d.events = append(d.events, fmt.Sprintf("%s %d/%d%s", e.Kind(), e.Step(), e.Epoch(), e.Reason()))
	if hasBatch := e.Kind() == hooks.Step || e.Kind() == hooks.Epoch; hasBatch != (e.Batch() != nil) {
		return errors.New("a minibatch comes with steps and epochs only")
	}
	return nil
}

func TestEventsComeInOrder(t *testing.T) {
	c, d := plain(), &diary{}
	c.Batch, c.Steps = 40, 3
	train(t, c, d)
	same(t, "events", d.events, []string{"start 0/0", "step 1/0", "step 2/1", "epoch 2/1", "step 3/1", "end 3/1completed"})
}

func TestTheMinibatchIsThatOfTheStepsPass(t *testing.T) {
	c := plain()
	c.Steps, c.Optimizer = 7, optim.SGD{LR: 0.1}
	var weights, losses, hidden []float32 // at the step before
	look := func(ctx context.Context, e hooks.Event) error {
		if b := e.Batch(); b != nil {
			for i, g := range flat(b.Gradients()) {
				if want := weights[i] - 0.1*g; !testutil.Near(float64(flat(e.Weights())[i]), float64(want), 1e-7) {
					return fmt.Errorf("weight %d did not move by its gradient", i)
				}
			}
			x := make([]float32, 64)
			for i, row := range b.Rows().Index {
				c.Data.Train().Input(row, x)
				same(t, "input", b.Inputs().Float32s()[64*i:][:64], x)
				same(t, "loss", b.Losses().Float32s()[i], losses[row])
				same(t, "activations", b.Activations()[0].Floats()[12*i:][:12], hidden[12*row:][:12])
			}
		}
		all := e.Sample(measures.All)
		weights, losses, hidden = flat(e.Weights()), must(e.Losses(ctx, all)).Float32s(), flat(must(e.Activations(ctx, all)))
		return nil
	}
	train(t, c, hooks.Func(hooks.Schedule{Start: true, Steps: 1}, look))
}

// vandal writes over all that it is shown.
func vandal(ctx context.Context, e hooks.Event) error {
	b := e.Batch()
	tensors := slices.Concat(e.Weights(), e.Initial().Weights(), e.Statistics(), b.Gradients(), b.Activations(),
		must(e.Activations(ctx, e.Sample(5))), []measures.Tensor{{Value: b.Inputs()}, {Value: b.Losses()}})
	for _, t := range tensors {
		clear(t.Floats())
	}
	clear(b.Rows().Index)
	clear(e.Sample(measures.All).Index)
	e.Random("shuffle").Uint64()
	return nil
}

func allMeasures() []hooks.Hook {
	return []hooks.Hook{
		hooks.Measure(hooks.EveryEpochs(2), measures.IfApplicable(tangent.Sensitivity{Rows: 9}), topology.NeuralPersistence{}),
		hooks.Measure(hooks.EverySteps(25), trajectory.PHDim{Window: 40}, calls{}),
		hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: 40, Metric: measures.Loss, Rows: 20}, topology.NeuralPersistence{}),
	}
}

func TestWatchingChangesNothing(t *testing.T) {
	cnn := small()
	cnn.Model = models.CNN([]int{8}, 8).With(models.Options{BatchNorm: true, Dropout: 0.1})
	for name, c := range map[string]gengap.Config{"mlp": small(), "cnn": cnn} {
		t.Run(name, func(t *testing.T) {
			hs := append(allMeasures(), hooks.Func(hooks.EverySteps(7), vandal))
			watched := train(t, c, hs...)
			defined(t, watched, "ph_dim/euclidean")
			same(t, "weights", bitsOf(t, watched), bitsOf(t, train(t, c)))
			slices.Reverse(hs)
			sameRun(t, train(t, c, hs...), watched)
		})
	}
}

// These networks are large enough for every op to be split.
func TestThreadsChangeNothing(t *testing.T) {
	for _, model := range []models.Model{models.MLP(400, 200), models.CNN([]int{16, 24}, 64)} {
		c := small()
		c.Model, c.Batch, c.Steps = model.With(models.Options{BatchNorm: true, Dropout: 0.1}), 64, 42
		atEnd := hooks.Measure(hooks.AtEnd(), tangent.Sensitivity{Rows: 2}, topology.NeuralPersistence{},
			trajectory.PHDim{Window: 40}, trajectory.PHDim{Window: 40, Metric: measures.Loss, Rows: 20})
		want := train(t, c, atEnd)
		for _, c.Threads = range testutil.Sample(2, []int{3, 2}) {
			sameRun(t, train(t, c, atEnd), want)
		}
	}
}

func TestWhatTwoNeedIsComputedOnce(t *testing.T) {
	res := train(t, plain(),
		hooks.Measure(hooks.EverySteps(10), calls{}), hooks.Measure(hooks.EveryEpochs(4), calls{}),
		hooks.Until{Key: "calls", Level: 100, Above: true, When: hooks.EverySteps(30)})
	same(t, "calls", defined(t, res, "calls"), 6.0)

	train(t, plain(), hooks.Func(hooks.AtEnd(), func(ctx context.Context, e hooks.Event) error {
		a := must(e.Distances(ctx, measures.Window{Size: 5, Metric: measures.Loss, Rows: measures.All}))
		if b := must(e.Distances(ctx, measures.Window{Size: 5, Metric: measures.Loss, Rows: 70})); a != b {
			return errors.New("one window gave two matrices")
		}
		return nil
	}))
}

func TestAnUndefinedValueIsRecordedAndTrainingGoesOn(t *testing.T) {
	c := plain()
	c.Frozen = true
	dead := custom{"dead", func(context.Context, measures.View) ([]measures.Value, error) {
		return nil, measures.Undefined("the layer is dead")
	}}
	res := train(t, c, hooks.Measure(hooks.EverySteps(30), trajectory.PHDim{Window: 40}, dead, scripted("nan", slices.Repeat([]float64{math.NaN()}, 60)...)))
	same(t, "steps", res.Steps, 60)
	for _, r := range append(res.History(), res.Value("ph_dim")) {
		if slices.Contains([]string{"ph_dim", "ph_dim/euclidean", "dead", "nan"}, r.Key) && (r.Undefined == "" || !math.IsNaN(r.Number)) {
			t.Errorf("%+v should be undefined", r)
		}
	}
	same(t, "the reason", res.Value("dead").Undefined, "the layer is dead")
}

func TestAFailingHookStopsTheRun(t *testing.T) {
	broken := errors.New("broken")
	for name, fail := range map[string]func(e hooks.Event) error{
		"broken":      func(hooks.Event) error { return broken },
		"it panicked": func(hooks.Event) error { panic(broken) },
		"not its own": func(e hooks.Event) error { e.Record(measures.Value{Key: "gap"}); return nil },
	} {
		c, d := plain(), &diary{}
		c.Dir, c.CheckpointEvery = t.TempDir(), 5
		res, err := gengap.Train(t.Context(), c, d, everyStep(func(e hooks.Event) error {
			if e.Step() == 8 {
				return fail(e)
			}
			return nil
		}))
		wantError(t, err, nil, "step 8", "hook 2", name)
		same(t, "the end", []any{res.Reason, d.events[len(d.events)-1]}, []any{hooks.Failed, "end 8/1failed"})
		same(t, "the checkpoint kept", must(gengap.Open(t.Context(), c.Dir)).Step, 5)
	}
}

func TestMeasuresCanShareANameOnlyThroughAs(t *testing.T) {
	short, long := trajectory.PHDim{Window: 40}, trajectory.PHDim{Window: 50}
	_, err := gengap.Train(t.Context(), plain(), hooks.Measure(hooks.AtEnd(), short, long))
	wantError(t, err, gengap.ErrInput, "ph_dim/euclidean", "as=NAME")

	both := train(t, plain(), hooks.Measure(hooks.AtEnd(), measures.As("short", short), long))
	same(t, "short", defined(t, both, "short/euclidean"), defined(t, train(t, plain(), hooks.Measure(hooks.AtEnd(), short)), "ph_dim/euclidean"))
}

func TestAMeasureThatDoesNotApply(t *testing.T) {
	never := inapplicable{}
	_, err := gengap.Train(t.Context(), plain(), hooks.Measure(hooks.AtEnd(), never))
	wantError(t, err, gengap.ErrInput, "never", "it never applies")
	res := train(t, plain(), hooks.Measure(hooks.AtEnd(), measures.IfApplicable(never)))
	same(t, "notes", res.Notes, []string{"never was left out: it never applies."})
}

type inapplicable struct{ calls }

func (inapplicable) Name() string { return "never" }
func (inapplicable) Plan(measures.Setup) (measures.Plan, error) {
	return measures.Plan{}, measures.NotApplicable("it never applies")
}
