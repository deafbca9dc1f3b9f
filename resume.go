package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// resume goes on from the latest checkpoint that is whole. If there is none, it leaves the run as it found it.
func (r *run) resume(ctx context.Context) (resumed bool, err error) {
	states, notes := maps.Clone(r.scene.States), r.notes
	resumed, damage, err := r.goBack(ctx)
	if err != nil {
		return false, fmt.Errorf("resuming %s: %w", r.Dir, err)
	}
	if !resumed {
		r.book.Log, r.control, r.kept, r.notes = new(store.Log), store.Control{}, nil, notes
		clear(r.scene.States)
		maps.Copy(r.scene.States, states)
	}
	if damage != nil && resumed {
		r.note("Went on from step %d: %v.", r.trainer.Done(), damage)
	} else if damage != nil {
		r.note("Began again: %v.", damage)
	}
	r.mending = r.mending || damage != nil
	return resumed, nil
}

// goBack restores a checkpoint, and returns the first damage that it met. Where a window reaches
// back before the checkpoint, that stretch is replayed; if the replay strays, it takes one from before the window.
func (r *run) goBack(ctx context.Context) (restored bool, damage, err error) {
	now, damage, err := r.restoreBefore(math.MaxInt)
	if now == nil || err != nil {
		return false, damage, err
	}
	if r.recorder.Past.Initial, err = r.initialState(r.recorder.Past); err != nil {
		return false, err, nil
	}
	first := r.recorder.First(now.Step)
	if longest := r.longestReplay(); longest > 0 {
		first = min(first, max(0, now.Step-longest+1))
	}
	if first < now.Step {
		err = r.recorder.Refill(ctx, first, *now)
	}
	if !errors.Is(err, replay.ErrReplay) {
		return true, damage, err
	}
	earlier, more, err := r.restoreBefore(first)
	if earlier != nil {
		r.note("Went on from step %d, not %d: on this device or build, replaying the window did not reach the stored weights.",
			earlier.Step, now.Step)
	}
	return earlier != nil, cmp.Or(damage, more), errors.Join(err, r.recorder.Close())
}

// restoreBefore restores the latest checkpoint up to a step that is whole, with its part of the log. The state is nil if there is none.
func (r *run) restoreBefore(step int) (_ *trainer.State, damage, err error) {
	for {
		c, skipped := r.folder().Before(step)
		if skipped != nil && !errors.Is(skipped, store.ErrDamaged) {
			return nil, nil, skipped // it may be whole, and must not be removed
		}
		if damage = cmp.Or(damage, skipped); c == nil {
			return nil, damage, nil
		}
		state, err := r.restore(c)
		if !errors.Is(err, store.ErrDamaged) {
			return &state, damage, err
		}
		step, damage = c.Network.Step-1, cmp.Or(damage, err)
	}
}

// restore puts the run back as it was at a checkpoint.
func (r *run) restore(c *store.Checkpoint) (trainer.State, error) {
	state, err := r.recorder.Past.StateOf(c)
	log, err2 := store.ReadLog(r.folder(), c.LogSize)
	if err := errors.Join(err, err2); err != nil {
		return state, err
	}
	if log.Size() != c.LogSize || len(log.BatchLosses) != state.Step {
		return state, fmt.Errorf("cannot read the log up to step %d: %w", state.Step, store.ErrDamaged)
	}
	r.book.Log, r.control, r.kept = log, c.Control, nil
	clear(r.scene.States)
	maps.Copy(r.scene.States, c.States)
	for _, note := range c.Notes {
		r.note("%s", note)
	}
	if c.Kept != nil {
		r.kept, r.keptStates = &trainer.State{Step: c.Kept.Step}, c.KeptStates
		r.kept.Values, err = c.Kept.Values(r.network)
	}
	r.setOut(state)
	return state, err
}

// initialState reads θ₀ from the checkpoint of step 0. Without that, it draws it again or reads its second copy.
func (c Config) initialState(past *replay.Past) (s trainer.State, err error) {
	first, _ := past.Folder.Before(0)
	switch n := past.Training.Network; {
	case first != nil:
		return past.StateOf(first)
	case c.Init.drawn():
		s.Values, err = c.Init.values(n, c.Seed)
	default:
		var start *store.Snapshot
		if start, err = past.Folder.Start(); err != nil {
			return s, fault.Inputf("the run has no starting weights, as it has not begun or has lost both copies (%w)", err)
		}
		s.Values, err = start.Values(n)
	}
	return s, err
}
