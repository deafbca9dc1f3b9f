package run_test

import (
	"context"
	"sync/atomic"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// fuse counts down the calls of a user's code. The one that brings it to 0 panics.
var fuse atomic.Int64

func burn() {
	if fuse.Add(-1) == 0 {
		panic("the fuse blew")
	}
}

type fused struct{ optim.Constant }

func (fused) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	burn()
	return nn.Tanh{}.Build(b, x)
}

func (fused) Factor(int, optim.Length) float64 { burn(); return 1 }

func (fused) On(context.Context, hooks.Event) error { burn(); return nil }

func (fused) Name() string { return "fused" }

func (fused) Measure(ctx context.Context, _ measures.View) ([]measures.Value, error) {
	return []measures.Value{{Key: "fused"}}, parallel.For(ctx, 2, 2, func(int, int) { burn() })
}

// The calls come in planning, training, checkpointing, a resume's replay, the end, and a later measure.
func TestAPanicInAnyCallOfAUsersCodeIsAnErrorAndLosesNothing(t *testing.T) {
	c := plain()
	c.Model, c.Schedule, c.Steps, c.CheckpointEvery, c.KeepTrajectory = nn.Sequential{nn.Dense{Out: 4}, fused{}, nn.Dense{}}, fused{}, 4, 2, true
	hs := []hooks.Hook{fused{}, hooks.Measure(hooks.EverySteps(3), fused{}, span{Size: 4, Metric: measures.Loss, Rows: 7})}
	whole := func(c gengap.Config) (*gengap.Result, error) {
		res, err := gengap.Train(t.Context(), c, hs...)
		if err == nil {
			_, err = res.Measure(t.Context(), fused{}, span{Size: 5})
		}
		return res, err
	}
	fuse.Store(0)
	want := must(whole(inFolder(t, c)))
	calls := -fuse.Load()
	for call := int64(0); call < calls; call += testutil.Size[int64](1, 7) {
		c := inFolder(t, c)
		for range 2 { // the second time, in a resume
			fuse.Store(call + 1)
			if _, err := whole(c); fuse.Load() <= 0 {
				wantError(t, err, nil, "the fuse blew")
			}
		}
		fuse.Store(0)
		sameRun(t, must(whole(c)), want)
	}
	same(t, "enough calls", calls > 20, true)
}

func TestAPanicNamesItsLine(t *testing.T) {
	_, err := gengap.Train(t.Context(), plain(), everyStep(func(e hooks.Event) error { return []error{nil}[e.Step()] }))
	wantError(t, err, nil, "step 1", "hook 1", "index out of range", "(at panic_test.go:")
}
