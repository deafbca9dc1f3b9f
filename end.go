package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/observe"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// end measures a run that the loop left without an error, fires End in any case,
// and records the outcome.
func (r *run) end(ctx, patient context.Context, err error) (*Result, error) {
	if diverged := r.show(); diverged != nil && !errors.Is(err, ErrDiverged) {
		err = diverged
	} else if err == nil {
		err = fault.Guard(func() error { return r.conclude(patient) })
	}
	now := r.scene.Now()
	err = cmp.Or(r.device.Err(), err)
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Canceled)) {
		err = interruption{ctx.Err()} // whatever it broke off is not at fault
	}
	if errors.Is(err, ErrDiverged) {
		for _, key := range observe.BasicKeys(r.Data) {
			r.book.Log.Add(r.shown, "", measures.Value{Key: key, Undefined: fmt.Sprint("the run diverged at step ", r.shown)})
		}
	}
	for i := range r.watchers {
		err = cmp.Or(err, r.call(context.WithoutCancel(ctx), &r.watchers[i], hooks.End, r.reason(err)))
	}

	res := &Result{
		Config: r.Config, Reason: r.reason(err), Steps: r.trainer.Done(), Step: r.scene.Step(), Notes: r.notes,
		log: r.book.Log, past: r.recorder.Past, states: r.book.States(),
	}
	if res.Reason != hooks.Diverged && r.device.Err() == nil {
		res.values = &now.Values
	}
	unstored := r.store(res, err)
	if unstored != nil {
		unstored = fmt.Errorf("storing the run's end: %w", unstored)
	}
	return res, errors.Join(explain(res.Reason, res.Steps, err), unstored)
}

func (r *run) reason(err error) hooks.Reason {
	switch {
	case errors.As(err, new(interruption)):
		return hooks.Interrupted
	case errors.Is(err, ErrDiverged):
		return hooks.Diverged
	case err != nil:
		return hooks.Failed
	case r.control.Converged && r.trainer.Done() == r.final():
		return hooks.Converged
	case r.control.Stopped:
		return hooks.Stopped
	}
	return hooks.Completed
}

func explain(reason hooks.Reason, step int, err error) error {
	switch reason {
	case hooks.Interrupted:
		return fmt.Errorf("interrupted at step %d: %w", step, err)
	case hooks.Diverged:
		return fmt.Errorf("at step %d %w; try a lower rate, less noise, or clipping", step, err)
	case hooks.Failed:
		return fmt.Errorf("at step %d: %w", step, err)
	}
	return nil
}

// conclude turns to the final weights, and takes all that is due at the end.
func (r *run) conclude(ctx context.Context) error {
	if units := r.Data.Encoder().TargetUnits(); r.Data.Classes() == 0 && (slices.Min(units) != 1 || slices.Max(units) != 1) {
		r.note("Losses and measures take the targets in units of %s.", describeUnits(units))
	}
	if n := r.Data.Repeats(); n > 0 {
		r.note("Not all test rows are new: %d of the %d are copies of training or validation rows. "+
			"That flatters the scores on the test rows; the bounds leave them out.", n, r.Data.Test().Len())
	}
	r.noteUnknownRows()
	if r.kept != nil && r.kept.Step != r.shown {
		r.scene.Show(r.kept.Step, r.kept.Values)
		r.recorder.Past.Anchors = r.keptAnchors
		r.book.SetStates(r.keptStates)
		r.note("The result has the best weights, from step %d of %d.", r.kept.Step, r.shown)
	}
	step := r.scene.Step()
	r.recorder.Final = step
	if r.converges {
		met := r.control.Converged && step >= r.control.SearchEnd
		r.book.Log.Add(step, "", measures.Value{Key: store.Converged, Number: indicator(met)})
		if !met {
			r.note("The condition to stop on was not met within %d steps.", min(r.limit(), step))
		}
	}
	if err := r.book.Explain(ctx); err != nil {
		return err
	}
	if err := r.measure(ctx, hooks.End, false); err != nil || !r.KeepTrajectory {
		return err
	}
	count := min(r.trajectoryLength(), step+1)
	sums, err := r.folder().WriteTrajectory(r.network, count, func(put func(network.Values) error) error {
		return r.recorder.Walk(ctx, step-count+1, r.scene.Now(), func(_ int, v network.Values) error { return put(v) })
	})
	if errors.Is(err, replay.ErrReplay) {
		r.note("The trajectory was not kept, as part of it was trained on another kind of device or by another build.")
		return nil
	}
	if err == nil {
		r.recorder.Past.Kept = store.Trajectory{Count: count, Last: step, Sums: sums}
	}
	return err
}

// describeUnits gives the one unit of all targets, or the range of their units.
func describeUnits(units []float64) string {
	if least, most := slices.Min(units), slices.Max(units); least != most {
		return fmt.Sprintf("%.6g to %.6g, each in its own", least, most)
	}
	return fmt.Sprintf("%.6g", units[0])
}

// trajectoryLength returns how many iterates KeepTrajectory stores, if the run has them.
func (r *run) trajectoryLength() int { return cmp.Or(r.longest, defaultTrajectory) }

// trajectoryBytes returns the room that KeepTrajectory takes.
func (r *run) trajectoryBytes() int64 {
	if !r.KeepTrajectory {
		return 0
	}
	count := min(r.trajectoryLength(), r.final()+1)
	return 4 * int64(count) * int64(r.network.Params.Size()+r.network.Statistics.Size())
}

// store writes the rest of the log, and then the record of the end.
func (r *run) store(res *Result, cause error) error {
	if r.Dir == "" {
		return nil
	}
	end := store.End{Reason: string(res.Reason), Steps: res.Steps, Notes: res.Notes}
	if res.Reason.Finished() {
		end.Network, end.States = store.NewSnapshot(r.network, res.Step, *res.values), res.states
		end.Trajectory, end.TrajectorySums = res.past.Kept.Count, res.past.Kept.Sums
	}
	if res.Reason == hooks.Diverged || res.Reason == hooks.Failed {
		end.Error = cause.Error()
	}
	if res.Reason == hooks.Diverged {
		// Weights can be finite and their loss not, which the next step is the first to see.
		good := res.Step - 1
		if res.Value(store.BatchLoss).Undefined != "" {
			good--
		}
		if err := r.folder().Rewind(max(good, 0)); err != nil {
			return err
		}
	}
	if err := r.book.Log.Save(r.folder()); err != nil {
		return err
	}
	end.LogSize = r.book.Log.Size()
	return r.folder().WriteEnd(end)
}
