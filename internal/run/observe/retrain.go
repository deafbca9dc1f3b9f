package observe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// ownRows makes any source comparable, as back ends need, and distinct from all others.
type ownRows struct{ measures.Source }

func (v View) Retrain(ctx context.Context, r measures.Retraining) (measures.View, error) {
	past, err := v.otherPast(r)
	if err != nil {
		return nil, err
	}
	from, steps := v.snapshot.Recorder, cmp.Or(r.Steps, v.Step())
	end, err := v.train(ctx, past, steps, func(*trainer.Trainer) error { return nil })
	if err != nil {
		return nil, err
	}
	s := v.snapshot.sibling(&replay.Recorder{Past: past, Data: from.Data, Device: from.Device, Threads: from.Threads, Memory: from.Memory})
	s.ShowState(end)
	return s.For(v.owner), nil
}

// otherPast returns the options and the start of a retraining.
func (v View) otherPast(r measures.Retraining) (_ *replay.Past, err error) {
	if err := cmp.Or(v.checkTrainingRows(), v.snapshot.checkTrained()); err != nil {
		return nil, err
	}
	if r.Steps < 0 {
		return nil, fmt.Errorf("a retraining cannot take %d steps", r.Steps)
	}
	past := &replay.Past{Training: v.snapshot.Recorder.Past.Training, Initial: v.snapshot.Recorder.Past.Start()}
	o := &past.Training
	if r.Rows != nil {
		if err := v.checkSource(r.Rows); err != nil {
			return nil, err
		}
		o.Source, o.Batch = &ownRows{r.Rows}, min(o.Batch, r.Rows.Len())
	}
	o.Seed += r.Seed
	o.Steps = cmp.Or(r.Steps, o.Steps)
	if err := o.Check(); err != nil {
		return nil, measures.Undefined("the run's settings do not suit this retraining: %v", err)
	}
	if start := v.snapshot.Start; start.Draw != nil && (r.Seed != 0 || start.Whitened && r.Rows != nil) {
		past.Initial.Values, err = start.Draw(o.Seed, o.Source)
	}
	return past, err
}

// train takes steps from a past's start, and calls after when each is done.
func (v View) train(ctx context.Context, past *replay.Past, steps int, after func(*trainer.Trainer) error) (end trainer.State, err error) {
	t, err := trainer.New(v.snapshot.Recorder.Device, past.Training)
	if err != nil {
		return end, err
	}
	t.Load(past.Start())
	for finite := true; finite && t.StepsTaken() < steps; {
		loss, err := t.Step()
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = after(t)
		}
		if err != nil {
			return end, err
		}
		finite = kernel.Finite(loss)
		measures.ReportProgress(ctx, t.StepsTaken(), steps)
	}
	if end = t.State(); end.Step < steps || !end.Finite() {
		return end, measures.Undefined("the network diverged when it was trained again, by step %d", end.Step)
	}
	return end, nil
}

func (v View) Updates(ctx context.Context, visit func(measures.Update) error) error {
	if err := cmp.Or(v.checkTrainingRows(), v.snapshot.checkPast(), v.snapshot.Recorder.Past.Training.Runnable()); err != nil {
		return err
	}
	gradient := make([]float32, v.snapshot.network().Params.Size())
	end, err := v.train(ctx, v.snapshot.Recorder.Past, v.Step(), func(t *trainer.Trainer) error {
		pass := t.Minibatch()
		pass.Gradients.Read(gradient)
		return visit(measures.Update{
			Step: t.StepsTaken(), Optimizer: optimiser(t.Options, t.StepsTaken(), t.Cuts()), Rows: len(pass.Rows), GradientNorm: math.Sqrt(kernel.SumSquares(gradient)),
		})
	})
	if err == nil && !slices.Equal(end.Weights, v.snapshot.Now().Weights) {
		return v.snapshot.Recorder.Past.Missed()
	}
	return err
}
