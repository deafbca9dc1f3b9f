package run_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/optim"
)

// facts is a measure of all that a view says of its moment.
var facts = custom{"facts", func(_ context.Context, v measures.View) ([]measures.Value, error) {
	var statistics float64
	for _, x := range flat(v.Statistics()) {
		statistics += float64(x)
	}
	return []measures.Value{
		{Key: "facts", Number: v.Random("facts").Float64()}, {Key: "facts/rate", Number: v.Optimizer().Rate},
		{Key: "facts/steps", Number: float64(v.Setup().Steps)}, {Key: "facts/statistics", Number: statistics},
	}, nil
}}

func course() []hooks.Hook {
	return []hooks.Hook{
		hooks.Measure(hooks.EveryEpochs(2), norms.Margin{}, calls{}, measures.On("test", norms.Margin{})),
		hooks.Measure(hooks.Schedule{Start: true, Steps: 7}, facts, measures.IfApplicable(trajectory.StepLength{Window: 10})),
		hooks.Measure(hooks.AtEnd(), bounds.TestSet{}),
	}
}

type kindOfRun struct {
	vary     func(*gengap.Config)
	stoppers []hooks.Hook
}

func kindsOfRun() map[string]kindOfRun {
	return map[string]kindOfRun{
		"plain":    {vary: func(*gengap.Config) {}},
		"averaged": {vary: func(c *gengap.Config) { c.Average = optim.EMA{Decay: 0.9} }},
		"kept":     {vary: func(c *gengap.Config) { c.KeepTrajectory = c.Dir != "" }},
		"best": {func(c *gengap.Config) { c.Schedule, c.Steps = nil, 0 }, []hooks.Hook{
			hooks.Patience{Key: "train_loss", Checks: 3, Maximise: true},
		}},
		"converged": {func(c *gengap.Config) { c.Schedule, c.ThenSteps = nil, 12 }, []hooks.Hook{hooks.Until{Key: "train_error", Level: 0.6}}},
	}
}

func TestAReplayGivesTheValuesThatTrainingWould(t *testing.T) {
	for name, kind := range kindsOfRun() {
		t.Run(name, func(t *testing.T) {
			c := small()
			kind.vary(&c)
			then := train(t, c, slices.Concat(course(), kind.stoppers)...)
			if name == "best" && then.Step == then.Steps || name == "converged" && then.Reason != hooks.Converged {
				t.Fatalf("the run ended as %s, with step %d of %d", then.Reason, then.Step, then.Steps)
			}
			inMemory := train(t, c, kind.stoppers...)
			must(inMemory.Replay(t.Context(), course()...))
			same(t, "history in memory", inMemory.History(), then.History())

			c.Dir, c.CheckpointEvery = t.TempDir(), 9
			kind.vary(&c)
			train(t, c, kind.stoppers...)
			must(must(gengap.Open(t.Context(), c.Dir)).Replay(t.Context(), course()...))
			opened := must(gengap.Open(t.Context(), c.Dir))
			sameRun(t, opened, then)
			must(opened.Measure(t.Context(), calls{}))
			same(t, "a measure's state", opened.Value("calls"), then.Value("calls"))
		})
	}
}

func TestAnEarlierStepHasTheNetworkThatHooksSaw(t *testing.T) {
	for name, kind := range kindsOfRun() {
		t.Run(name, func(t *testing.T) {
			c, seen := small(), map[int][]float32{}
			c.Dir, c.CheckpointEvery = t.TempDir(), 9
			kind.vary(&c)
			res := train(t, c, append(kind.stoppers, hooks.Func(hooks.Schedule{Start: true, Steps: 1}, func(_ context.Context, e hooks.Event) error {
				seen[e.Step()] = flat(append(e.Weights(), e.Statistics()...))
				return nil
			}))...)
			for _, step := range []int{0, 1, 9, 13, res.Steps - 1, res.Steps} {
				then := must(res.At(t.Context(), step))
				if err := then.Inspect(func(v measures.View) error {
					same(t, "the network", flat(append(v.Weights(), v.Statistics()...)), seen[step])
					return nil
				}); err != nil || then.Step != step || then.Value("test_error").Step > step {
					t.Fatal(step, then.Step, err)
				}
			}
			_, err := res.At(t.Context(), res.Steps+1)
			wantError(t, err, gengap.ErrInput, "has no step")
		})
	}
}

func TestALengthenedRunIsReplayedAtItsNewLength(t *testing.T) {
	c := plain()
	then := train(t, c, course()...)
	c.Dir, c.Steps = t.TempDir(), 25
	train(t, c)
	c.Steps = 60
	res := must(gengap.Lengthen(t.Context(), c))
	must(res.Replay(t.Context(), course()...))
	same(t, "values", res.Values(), then.Values())
}

// drifting is a schedule whose factor can be changed after training, as another processor would change a step's bits.
type drifting struct{ factor *float64 }

func (drifting) Check(optim.Length) error { return nil }
func (d drifting) Factor(step int, _ optim.Length) float64 {
	if step < 59 {
		return 1
	}
	return *d.factor
}

func TestAReplayThatMissesOrIsInterruptedStoresNothing(t *testing.T) {
	c, factor := plain(), 1.0
	c.Dir, c.Schedule = t.TempDir(), drifting{&factor}
	res := train(t, c)
	history, log := res.History(), must(os.ReadFile(filepath.Join(c.Dir, "log.msgpack")))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := res.Replay(ctx, hooks.Measure(hooks.EverySteps(10), custom{"halfway", func(_ context.Context, v measures.View) ([]measures.Value, error) {
		if v.Step() == 30 {
			cancel()
		}
		return []measures.Value{{Key: "halfway"}}, nil
	}}))
	wantError(t, err, context.Canceled, "nothing was stored")

	factor = 1.01 // only the last step differs, and no minibatch's loss shows it
	_, err = res.Replay(t.Context(), course()...)
	wantError(t, err, nil, "does not reach its stored weights")
	_, err = res.At(t.Context(), 30)
	wantError(t, err, nil, "does not reach its stored weights")
	_, err = res.Replay(t.Context(), hooks.Until{})
	wantError(t, err, gengap.ErrInput, "hooks.Measure")

	same(t, "history", res.History(), history)
	same(t, "the folder's log", must(os.ReadFile(filepath.Join(c.Dir, "log.msgpack"))), log)
}

func TestAMeasureOnHeldOutRowsReadsThoseAndSaysSo(t *testing.T) {
	meanLoss := custom{"mean", func(ctx context.Context, v measures.View) ([]measures.Value, error) {
		shifted, err := v.With(measures.Flatten(v.Weights())) // views that follow from it keep its rows
		if err != nil {
			return nil, err
		}
		losses, err := shifted.Losses(ctx, shifted.Sample(measures.All))
		if err != nil {
			return nil, err
		}
		var sum float64
		for _, loss := range losses.Float32s() {
			sum += float64(loss)
		}
		return []measures.Value{{Key: "mean", Number: sum / float64(losses.Size())}, {Key: "mean/bound", Kind: measures.Certificate}}, nil
	}}
	c := plain()
	c.Data, c.AlsoTest = digits(data.Options{TrainRows: 70, TestRows: 30, Validation: 0.1}), []data.AlsoTest{{Name: "own", Source: "digits"}}
	res := train(t, c, hooks.Measure(hooks.AtEnd(),
		meanLoss, measures.On("test", meanLoss), measures.On("validation", meanLoss), measures.On("own", meanLoss), measures.On("test", calls{})))
	for key, want := range map[string][2]string{
		"mean": {"train_loss", ""}, "mean_on_test": {"test_loss", "test"},
		"mean_on_validation": {"validation_loss", "validation"}, "mean_on_test_own": {"test_loss/own", "test"},
	} {
		same(t, key, []any{float32(defined(t, res, key)), string(res.Value(key).Reads)}, []any{float32(defined(t, res, want[0])), want[1]})
	}
	same(t, "a bound", strings.HasSuffix(res.Value("mean_on_test/bound").Undefined, "a bound needs the training rows, and these are held out"), true)
	same(t, "a measure of no rows", res.Value("calls_on_test").Undefined, "the measure reads no rows, so it is the same on any")

	_, err := res.Measure(t.Context(), measures.On("test", trajectory.StepLength{Window: 10}))
	wantError(t, err, measures.ErrNotApplicable, "held-out rows")
	_, err = res.Measure(t.Context(), measures.On("owl", meanLoss))
	wantError(t, err, gengap.ErrInput, `"owl"`, "own")
	for _, key := range []string{"test_error/own", "mean_on_test_own"} {
		_, err = gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), measures.On("own", meanLoss)), hooks.Until{Key: key})
		wantError(t, err, gengap.ErrInput, "must not decide")
	}
}
