package gengap

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/tensorboard"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// TensorBoard is a hook that writes all of a run's values as TensorBoard's events, about once
// a second. A resume writes them all anew, so each step is there once, also after a kill.
type TensorBoard struct {
	// Dir is for this run alone. By default it is the folder tensorboard in the run's.
	Dir string
}

// Plan implements hooks.Planner. The hook is never due, as the run itself passes on its log.
func (TensorBoard) Plan(measures.Setup) (hooks.Plan, error) { return hooks.Plan{}, nil }

// On implements hooks.Hook.
func (TensorBoard) On(context.Context, hooks.Event) error { return nil }

// boards are the writers of a run's TensorBoard hooks.
type boards struct {
	writers []*tensorboard.Writer
	synced  time.Time
}

const boardInterval = time.Second

// enlistBoard adds a writer, if the hook is for one.
func (r *run) enlistBoard(h hooks.Hook) error {
	if pointer, ok := h.(*TensorBoard); ok {
		h = *pointer
	}
	board, ok := h.(TensorBoard)
	if !ok {
		return nil
	}
	if board.Dir == "" && r.Dir == "" {
		return fault.Inputf("it needs a Dir, as the run has none")
	}
	r.boards.writers = append(r.boards.writers, &tensorboard.Writer{Dir: cmp.Or(board.Dir, r.folder().Path(tensorboard.Folder))})
	return nil
}

func (b *boards) syncIfDue(log *store.Log) error {
	if len(b.writers) == 0 || time.Since(b.synced) < boardInterval {
		return nil
	}
	return b.sync(log)
}

func (b *boards) sync(log *store.Log) error {
	for _, w := range b.writers {
		if err := w.Sync(log); err != nil {
			return fmt.Errorf("writing for TensorBoard: %w", err)
		}
	}
	b.synced = time.Now()
	return nil
}
