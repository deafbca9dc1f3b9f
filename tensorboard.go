package gengap

import (
	"cmp"
	"context"
	"errors"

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

// tensorBoardDirs returns the folder of each TensorBoard among a run's hooks.
func tensorBoardDirs(hs []hooks.Hook, folder store.Folder) (dirs []string, err error) {
	for i, h := range hs {
		board, ok := h.(TensorBoard)
		if pointer, isPointer := h.(*TensorBoard); isPointer {
			board, ok = *pointer, true
		}
		if !ok {
			continue
		}
		if board.Dir == "" && folder == "" {
			return nil, fault.Inputf("%w", &fault.HookError{Index: i, Hook: h, Err: errors.New("it needs a Dir, as the run has none")})
		}
		dirs = append(dirs, cmp.Or(board.Dir, folder.Path(tensorboard.Folder)))
	}
	return dirs, nil
}
