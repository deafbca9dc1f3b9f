package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// breakAt trains into c.Dir, and is interrupted after a step; or, if crash is
// set, fails there and so writes no checkpoint. Step 0 is never reached.
func breakAt(t *testing.T, step int, crash bool, c gengap.Config, hs ...hooks.Hook) *gengap.Result {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res, err := gengap.Train(ctx, c, append([]hooks.Hook{everyStep(func(e hooks.Event) error {
		if e.Step() == step {
			if cancel(); crash {
				return errors.New("crash")
			}
		}
		return nil
	})}, hs...)...)
	if res == nil || (err == nil) != (step == 0) || (err != nil && !crash && !errors.Is(err, context.Canceled)) {
		t.Fatalf("breaking at step %d: %v", step, err)
	}
	return res
}

func inFolder(t *testing.T, c gengap.Config) gengap.Config {
	c.Dir = filepath.Join(t.TempDir(), "run")
	return c
}

func TestAResumeAfterAnyStep(t *testing.T) {
	c := small()
	c.Data, c.Batch, c.Steps = digits(data.Options{TrainRows: 10}), 4, 9
	hs := []hooks.Hook{hooks.Measure(hooks.EverySteps(2), calls{}, span{Size: 6})}
	want := breakAt(t, 0, false, c, hs...)
	defined(t, want, "span6")
	for step := 1; step <= 8; step++ {
		c := inFolder(t, c)
		broken := breakAt(t, step, false, c, hs...)
		same(t, "the break", []any{broken.Reason, must(gengap.Open(t.Context(), c.Dir)).Step}, []any{hooks.Interrupted, step})
		sameRun(t, breakAt(t, 0, false, c, hs...), want)
		sameRun(t, must(gengap.Open(t.Context(), c.Dir)), want)
	}
}

func TestAResumeInsideAWindow(t *testing.T) {
	fitted := plain()
	fitted.Steps, fitted.ThenSteps = 500, 45
	overfitted := small()
	overfitted.Steps, overfitted.Optimizer = 400, optim.Adam{LR: 0.004}
	for name, c := range map[string]struct {
		gengap.Config
		stopper []hooks.Hook
	}{
		"a set length":     {small(), nil},
		"until, then more": {fitted, []hooks.Hook{hooks.Until{Level: 0.3}}},
		"the best weights": {overfitted, []hooks.Hook{hooks.Patience{Checks: 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			hs := append(allMeasures(), c.stopper...)
			want := breakAt(t, 0, false, c.Config, hs...)
			defined(t, want, "ph_dim/euclidean")
			for _, crash := range testutil.Sample(2, []bool{true, false}) {
				config := inFolder(t, c.Config)
				config.CheckpointEvery = 7
				for _, back := range []int{50, 23, 2} {
					breakAt(t, want.Steps-back, crash, config, hs...)
					config.Threads = 3 - config.Threads
				}
				sameRun(t, breakAt(t, 0, false, config, hs...), want)
			}
		})
	}
}

func TestAKillInMidWriteLosesNothing(t *testing.T) {
	late := everyStep(func(e hooks.Event) error {
		if e.Step() >= 10 {
			e.Record(measures.Value{Key: "late", Number: float64(e.Step())})
		}
		return nil
	})
	c := inFolder(t, small())
	c.Steps, c.CheckpointEvery = 12, 4
	breakAt(t, 9, true, c, late)
	for _, name := range []string{"log.msgpack", "checkpoints/step-000000008.msgpack"} {
		path := filepath.Join(c.Dir, name)
		if err := os.Truncate(path, must(os.Stat(path)).Size()-3); err != nil {
			t.Fatal(err)
		}
	}
	got := breakAt(t, 0, false, c, late)
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "from step 4") {
		t.Errorf("notes: %q", got.Notes)
	}
	opened := must(gengap.Open(t.Context(), c.Dir))
	c.Dir = ""
	sameRun(t, opened, breakAt(t, 0, false, c, late))
	same(t, "the late key", defined(t, opened, "late"), 12.0)
}

func TestAFolderHoldsOneRun(t *testing.T) {
	c := inFolder(t, plain())
	d := &diary{}
	first := train(t, c, d)
	d.events = nil
	c.Threads, c.Batch, c.Optimizer = 2, 16, optim.SGD{LR: 0.05} // the same run, in other words
	sameRun(t, train(t, c, d), first)
	same(t, "events of a finished run", d.events, []string{})

	for want, change := range map[string]func(c *gengap.Config){
		"optimizer.lr is 0.05 there and 0.1 here":         func(c *gengap.Config) { c.Optimizer = optim.SGD{LR: 0.1} },
		"seed is not set there and 1 here":                func(c *gengap.Config) { c.Seed = 1 },
		"model.widths[0] is 12 there and 13 here":         func(c *gengap.Config) { c.Model = models.MLP(13) },
		"data.options.train_rows is 70 there and 71 here": func(c *gengap.Config) { c.Data = digits(data.Options{TrainRows: 71, TestRows: 30, Validation: 0.02}) },
	} {
		other := c
		change(&other)
		_, err := gengap.Train(t.Context(), other, d)
		wantError(t, err, gengap.ErrInput, "holds another run", want)
	}
	_, err := gengap.Train(t.Context(), c)
	wantError(t, err, gengap.ErrInput, "hooks[0]")
	sameRun(t, must(gengap.Open(t.Context(), c.Dir)), first)
}

func TestAFolderHasOneWriter(t *testing.T) {
	c := inFolder(t, plain())
	train(t, c, hooks.Func(hooks.AtEnd(), func(ctx context.Context, _ hooks.Event) error {
		_, err := gengap.Train(ctx, c)
		wantError(t, err, gengap.ErrInput, "in use")
		return nil
	}))
}

func TestSettingsRebuildTheRun(t *testing.T) {
	c := inFolder(t, small())
	c.Schedule, c.Noise.LayerAlpha = optim.WarmUp{Steps: 3, Then: optim.StepDecay{Epochs: 4}}, map[string]float64{"fc2": 1.5}
	c.Init, c.Seed = gengap.Init{Scheme: "he", Adversarial: &gengap.Adversarial{Copies: 2, Steps: 5}}, 1<<63+1
	hs := []hooks.Hook{
		hooks.Measure(hooks.EverySteps(50), measures.As("dim", measures.IfApplicable(trajectory.PHDim{Window: 40, Metric: measures.Loss, Rows: measures.All}))),
		hooks.Patience{Checks: 50}, hooks.Until{}, hooks.Plateau{},
	}
	cancelled, cancel := context.WithCancel(t.Context())
	c.Progress = func(p gengap.Progress) {
		if strings.HasPrefix(p.Phase, "measuring") {
			cancel()
		}
	}
	_, err := gengap.Train(cancelled, c, hs...)
	wantError(t, err, context.Canceled, "step 50")

	_, _, err = gengap.Opener{}.Settings(t.Context(), c.Dir)
	wantError(t, err, gengap.ErrInput, "trajectory.PHDim is not known")
	stored, storedHooks, err := gengap.Opener{Known: []any{trajectory.PHDim{}}}.Settings(t.Context(), c.Dir)
	if err != nil {
		t.Fatal(err)
	}
	c.Dir = ""
	want, got := train(t, c, hs...), train(t, stored, storedHooks...)
	sameRun(t, got, want)
	same(t, "notes", got.Notes, want.Notes)
}

// The portable kernels stand in for another kind of CPU.
func TestOnAnotherCPU(t *testing.T) {
	if kernel.Active() == kernel.Portable {
		t.Skip("this processor has only one kind of kernels")
	}
	dimension := trajectory.PHDim{Window: 40}
	finished, kept, broken := inFolder(t, small()), inFolder(t, small()), inFolder(t, small())
	kept.KeepTrajectory, broken.CheckpointEvery = true, 20
	train(t, finished)
	lossDimension := trajectory.PHDim{Window: 40, Metric: measures.Loss}
	want := train(t, kept, hooks.Measure(hooks.AtEnd(), dimension, lossDimension))
	breakAt(t, 50, false, broken, hooks.Measure(hooks.AtEnd(), dimension))
	defer kernel.Use(kernel.Portable)()

	_, err := must(gengap.Open(t.Context(), finished.Dir)).Measure(t.Context(), dimension)
	wantError(t, err, nil, "--keep-trajectory")

	for _, got := range must(must(gengap.Open(t.Context(), kept.Dir)).Measure(t.Context(), dimension, lossDimension)) {
		same(t, got.Key, fmt.Sprintf("%.3g", got.Number), fmt.Sprintf("%.3g", defined(t, want, got.Key)))
	}

	resumed := breakAt(t, 0, false, broken, hooks.Measure(hooks.AtEnd(), dimension))
	if len(resumed.Notes) != 1 || !strings.Contains(resumed.Notes[0], "from step 20, not 50") {
		t.Errorf("notes: %q", resumed.Notes)
	}
	same(t, "steps logged", len(resumed.BatchLosses()), 60)
	same(t, "a replay", must(must(gengap.Open(t.Context(), broken.Dir)).Measure(t.Context(), dimension))[0].Number, defined(t, resumed, "ph_dim/euclidean"))
}
