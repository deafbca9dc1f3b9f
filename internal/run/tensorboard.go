package run

import (
	"fmt"
	"time"

	"github.com/gengap/gengap/internal/format/tensorboard"
	"github.com/gengap/gengap/internal/run/store"
)

// tensorBoardInterval is the least time between two writes of TensorBoard's events while a run trains.
const tensorBoardInterval = time.Second

// tensorBoards copy a run's log to the folders of its TensorBoard hooks.
type tensorBoards struct {
	writers  []*tensorboard.Writer
	lastSync time.Time
}

func newTensorBoards(dirs []string) (b tensorBoards) {
	for _, dir := range dirs {
		b.writers = append(b.writers, &tensorboard.Writer{Dir: dir})
	}
	return b
}

func (b *tensorBoards) syncIfDue(log *store.Log) error {
	if len(b.writers) == 0 || time.Since(b.lastSync) < tensorBoardInterval {
		return nil
	}
	return b.sync(log)
}

func (b *tensorBoards) sync(log *store.Log) error {
	for _, w := range b.writers {
		if err := w.Sync(log); err != nil {
			return fmt.Errorf("writing for TensorBoard: %w", err)
		}
	}
	b.lastSync = time.Now()
	return nil
}
