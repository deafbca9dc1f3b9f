package gengap

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

const checkpointInterval = 30 * time.Second

func (r *run) checkpointDue() bool {
	if r.CheckpointEvery > 0 {
		return r.trainer.Done()%r.CheckpointEvery == 0
	}
	return r.Dir != "" && time.Since(r.checkpointed) > checkpointInterval
}

// checkpoint stores the run between two steps, unless it has diverged. The log
// is saved first, so that a checkpoint never points beyond it.
func (r *run) checkpoint() error {
	if r.Dir == "" {
		return nil
	}
	state := r.trainer.State()
	if !state.Finite() {
		return cmp.Or(r.device.Err(), errWeights)
	}
	c := store.Checkpoint{
		Network: *store.NewSnapshot(r.network, state.Step, state.Values),
		Control: r.control, States: r.scene.States, Notes: r.notes,
	}
	for _, moment := range state.Moments {
		c.Moments = append(c.Moments, store.Tensors(r.network.Params, moment))
	}
	if r.kept != nil {
		c.Kept, c.KeptStates = store.NewSnapshot(r.network, r.kept.Step, r.kept.Values), r.keptStates
	}
	err := r.book.Log.Save(r.folder())
	if err == nil {
		c.LogSize = r.book.Log.Size()
		err = r.folder().WriteCheckpoint(c)
	}
	if r.checkpointed = time.Now(); err != nil {
		return fmt.Errorf("writing a checkpoint: %w", err)
	}
	return nil
}

// longestReplay returns the most iterates that may have to be replayed at the
// end: those of a window whose end a hook decides, or those to keep.
func (r *run) longestReplay() int {
	if r.KeepTrajectory {
		return r.trajectoryLength()
	}
	if r.stops {
		return r.longest
	}
	return 0
}

// anchor keeps two recent states in memory, so that such a replay is short.
func (r *run) anchor() {
	if span := r.longestReplay(); span > 0 && r.trainer.Done()%max(span, 100) == 0 {
		past := r.recorder.Past
		past.Anchors = append([]trainer.State{r.trainer.State()}, past.Anchors[:min(1, len(past.Anchors))]...)
	}
}
