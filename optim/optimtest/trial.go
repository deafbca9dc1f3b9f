package optimtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// A trial's run has so many steps. It is interrupted within an epoch, after a number that few periods divide.
const steps, interruption = 30, 13

// A trial is one run, which is trained several times.
type trial struct {
	name   string
	learns bool // its loss must fall
	gengap.Config
}

// dead is a linear model whose output is multiplied by 0.
type dead struct{}

func (dead) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	y, err := nn.Dense{}.Build(b, x)
	if err != nil {
		return nil, err
	}
	return ops.Scale(y, 0), nil
}

// An outcome is how a run ended.
type outcome struct {
	weights     []float32
	start, loss float64 // the training loss before and after
}

// train calls pause after the step of the interruption.
func train(ctx context.Context, c gengap.Config, pause func()) (o outcome, err error) {
	c.Evaluate = hooks.Schedule{Start: true, End: true}
	res, err := gengap.Train(ctx, c, hooks.Func(hooks.EverySteps(interruption), func(context.Context, hooks.Event) error {
		pause()
		return nil
	}))
	if err != nil {
		return o, err
	}
	history := res.History()
	o.start = history[slices.IndexFunc(history, func(r gengap.Record) bool { return r.Key == "train_loss" })].Number
	o.loss = res.Value("train_loss").Number
	err = res.Inspect(func(v measures.View) error {
		o.weights = measures.Flatten(v.Weights())
		return nil
	})
	return o, err
}

func carryOn() {}

func (t trial) check(ctx context.Context, dir string) error {
	first, err := train(ctx, t.Config, carryOn)
	if err != nil {
		return err
	}
	if t.learns {
		if err := t.checkLearning(ctx, first); err != nil {
			return err
		}
	}
	same := func(c gengap.Config, how, advice string) error {
		again, err := train(ctx, c, carryOn)
		if err == nil && !slices.Equal(again.weights, first.weights) {
			err = errors.New("it gives other weights; " + advice)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", how, err)
		}
		return nil
	}

	resumed, threaded := t.Config, t.Config
	resumed.Dir, threaded.Threads = dir, 3
	short, cancel := context.WithCancel(ctx)
	defer cancel()
	if _, err := train(short, resumed, cancel); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("the run could not be interrupted: %w", err)
	}
	// This run comes before the resume, so that state outside the step is not what the interrupted run left.
	if err := same(threaded, "in a second run, on 3 threads", "draw only from Step.Random, and keep state in Step.State"); err != nil {
		return err
	}
	return same(resumed, "across a resume", "keep all state in Step.State")
}

func (t trial) checkLearning(ctx context.Context, first outcome) error {
	if !(first.loss < first.start) {
		return fmt.Errorf("the training loss went from %.4g to %.4g in %d steps, and must fall", first.start, first.loss, steps)
	}
	t.Schedule = optim.WarmUp{Steps: steps}
	scheduled, err := train(ctx, t.Config, carryOn)
	if err == nil && slices.Equal(scheduled.weights, first.weights) {
		return errors.New("a schedule changes nothing; multiply the rate by Step.Factor")
	}
	return err
}
