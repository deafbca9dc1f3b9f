package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// resume goes on from the latest undamaged checkpoint. If there is none, it leaves the loop as it found it.
func (l *Loop) resume(ctx context.Context) (resumed bool, err error) {
	states, notes := l.snapshot.States.Clone(), l.notes
	resumed, damage, err := l.restoreWithWindows(ctx)
	if err != nil {
		return false, fmt.Errorf("resuming %s: %w", l.Folder, err)
	}
	if !resumed {
		l.registry.Log = new(store.Log)
		l.control = store.Control{}
		l.best = nil
		l.notes = notes
		*l.snapshot.States = states
	}
	if damage != nil {
		l.damaged = true
		if resumed {
			l.note("Went on from step %d: %v.", l.trainer.StepsTaken(), damage)
		} else {
			l.note("Began again: %v.", damage)
		}
	}
	return resumed, nil
}

// restoreWithWindows restores the latest checkpoint, and replays the part of any window that lies before it.
// If that replay does not reach the checkpoint's weights, it restores one from before the window instead.
// damage is the first that it met in the folder.
func (l *Loop) restoreWithWindows(ctx context.Context) (restored bool, damage, err error) {
	now, damage, err := l.restoreBefore(math.MaxInt)
	if now == nil || err != nil {
		return false, damage, err
	}
	past := l.recorder.Past
	if past.Initial, err = l.Init.storedState(past); err != nil {
		return false, err, nil
	}
	first := l.recorder.First(now.Step)
	if longest := l.longestReplay(); longest > 0 {
		first = min(first, max(0, now.Step-longest+1))
	}
	if first < now.Step {
		err = l.recorder.Refill(ctx, first, *now)
	}
	if !errors.Is(err, replay.ErrReplay) {
		return true, damage, err
	}
	earlier, moreDamage, err := l.restoreBefore(first)
	if earlier != nil {
		l.note("Went on from step %d, not %d: on this device or build, replaying the window did not reach the stored weights.",
			earlier.Step, now.Step)
	}
	return earlier != nil, cmp.Or(damage, moreDamage), errors.Join(err, l.recorder.Close())
}

// restoreBefore restores the latest undamaged checkpoint at or before a step. The state is nil if there is none.
func (l *Loop) restoreBefore(step int) (_ *trainer.State, damage, err error) {
	for {
		c, skipped := l.Folder.Before(step)
		if skipped != nil && !errors.Is(skipped, store.ErrDamaged) {
			return nil, nil, skipped // a file that cannot be read may be whole, and must not be removed
		}
		damage = cmp.Or(damage, skipped)
		if c == nil {
			return nil, damage, nil
		}
		state, err := l.restore(c)
		if !errors.Is(err, store.ErrDamaged) {
			return &state, damage, err
		}
		damage = cmp.Or(damage, err)
		step = c.Network.Step - 1
	}
}
