package run_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

// A witness notes each iterate as training passes it, and compares windows with its notes.
type witness struct {
	t       *testing.T
	vectors map[measures.Metric][][]float32
}

func (w *witness) note(ctx context.Context, e hooks.Event) error {
	rows := e.Sample(20)
	outputs, wrong := must(e.Outputs(ctx, rows)).Float32s(), make([]float32, 20)
	for i := range wrong {
		for _, output := range outputs[10*i:][:10] {
			if output > outputs[10*i+rows.From.Label(rows.At(i))] {
				wrong[i] = 1
			}
		}
	}
	for metric, vector := range map[measures.Metric][]float32{
		measures.Euclidean: flat(e.Weights()), measures.Loss: must(e.Losses(ctx, rows)).Float32s(), measures.Error: wrong,
	} {
		w.vectors[metric] = append(w.vectors[metric], vector)
	}
	return nil
}

func windowsOf(size int) []measures.Window {
	return []measures.Window{
		{Size: size, Metric: measures.Euclidean}, {Size: size, Metric: measures.Loss, Rows: 20}, {Size: size, Metric: measures.Error, Rows: 20},
	}
}

func (w *witness) check(ctx context.Context, v measures.View, size int) error {
	first := v.Step() - size + 1
	for _, win := range windowsOf(size) {
		got := must(v.Distances(ctx, win))
		for i, a := range w.vectors[win.Metric][first:][:size] {
			for j, b := range w.vectors[win.Metric][first:][:size] {
				var squares, mean float64
				for k := range a {
					d := float64(a[k]) - float64(b[k])
					squares, mean = squares+d*d, mean+math.Abs(d)/float64(len(a))
				}
				if win.Metric == measures.Euclidean {
					mean = math.Sqrt(squares)
				}
				if !testutil.NearRelative(got.At(i, j), mean, 1e-5) {
					w.t.Fatalf("step %d, %s: d(%d, %d) = %v, want %v", v.Step(), win.Metric, i, j, got.At(i, j), mean)
				}
			}
		}
	}
	next := first
	err := v.Iterates(ctx, size, func(step int, theta *tensor.Dense) error {
		same(w.t, "an iterate", []any{step, theta.Float32s()}, []any{next, w.vectors[measures.Euclidean][next]})
		next++
		return nil
	})
	same(w.t, "the last iterate", next-1, v.Step())
	return err
}

// announced is a hook that says which windows it reads.
type announced struct {
	hooks.Hook
	plan hooks.Plan
}

func (a announced) Plan(measures.Setup) (hooks.Plan, error) { return a.plan, nil }

func TestWindowsHoldTheRunsIterates(t *testing.T) {
	const size = 8
	for name, c := range map[string]struct {
		when             hooks.Schedule
		announce, replay bool
		others           []hooks.Hook
	}{
		"at the end":       {hooks.AtEnd(), true, false, nil},
		"sliding":          {hooks.Schedule{Steps: 7, Epochs: 4, End: true}, true, false, nil},
		"unannounced":      {hooks.EverySteps(25), false, true, nil},
		"stopped early":    {hooks.AtEnd(), true, true, []hooks.Hook{hooks.Until{Level: 1, When: hooks.EverySteps(33)}}},
		"the best weights": {hooks.AtEnd(), true, true, []hooks.Hook{hooks.Patience{Maximise: true, Key: "train_loss", When: hooks.EverySteps(11)}}},
	} {
		t.Run(name, func(t *testing.T) {
			w, checks, replayed := &witness{t, map[measures.Metric][][]float32{}}, 0, false
			check := hooks.Func(c.when, func(ctx context.Context, e hooks.Event) error {
				checks++
				return w.check(ctx, e, size)
			})
			if c.announce {
				check = announced{check, hooks.Plan{When: c.when, Windows: windowsOf(size)}}
			}
			config := small()
			config.Progress = func(p gengap.Progress) { replayed = replayed || p.Phase == "replaying" }
			res := train(t, config, append(c.others, hooks.Func(hooks.Schedule{Start: true, Steps: 1}, w.note), check)...)
			same(t, "checked, and replayed", []bool{checks > 0, replayed}, []bool{true, c.replay})
			if err := res.Inspect(func(v measures.View) error { return w.check(t.Context(), v, 12) }); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestALaterMeasureEqualsOneTakenInTraining(t *testing.T) {
	ms := []measures.Measure{trajectory.PHDim{Window: 40}, trajectory.PHDim{Window: 45, Metric: measures.Loss}}
	want := train(t, small(), hooks.Measure(hooks.AtEnd(), ms...))
	c := inFolder(t, small())
	c.CheckpointEvery = 3
	train(t, c)
	if kept := must(os.ReadDir(filepath.Join(c.Dir, "checkpoints"))); len(kept) > 6 {
		t.Errorf("%d checkpoints were kept", len(kept))
	}
	must(must(gengap.Open(t.Context(), c.Dir)).Measure(t.Context(), ms...))
	sameRun(t, must(gengap.Open(t.Context(), c.Dir)), want)
}

func TestAWindowBeyondTheBudgetSpillsOrIsRefused(t *testing.T) {
	c := gengap.Config{Data: digits(data.Options{TrainRows: 64}), Model: models.MLP(300), Steps: 100}
	const size, params = 100, 65*300 + 301*10
	measure := hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: size})
	want := train(t, c, measure)

	c.Memory = window.Workspace(size, params) + 2*size*params // half of the window
	_, err := gengap.Train(t.Context(), c, measure)
	wantError(t, err, gengap.ErrInput, "a window of 100 needs", "MB", "--out", "--memory")

	c = inFolder(t, c)
	scratch := func() int { return len(must(filepath.Glob(filepath.Join(c.Dir, "*.scratch")))) }
	during := 0
	sameRun(t, train(t, c, measure, hooks.Func(hooks.AtEnd(), func(context.Context, hooks.Event) error {
		during = scratch()
		return nil
	})), want)
	same(t, "scratch files during and after", []int{during, scratch()}, []int{1, 0})

	_, err = gengap.Train(t.Context(), inFolder(t, gengap.Config{Data: c.Data, Steps: 1e6}), hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: 1e5}))
	wantError(t, err, gengap.ErrInput, "GB", "shorter window")

	// The distances are within the budget, and no disk has 40 TB for the iterates.
	huge := inFolder(t, gengap.Config{Data: c.Data, Model: models.MLP(3000, 3000), Steps: 2e6, Memory: 3e13})
	_, err = gengap.Train(t.Context(), huge, hooks.Measure(hooks.AtEnd(), span{Size: 1_100_000}))
	wantError(t, err, gengap.ErrInput, "GB in "+huge.Dir, "are free", "another folder", "shorter window")
}
