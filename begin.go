package gengap

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// begin puts the run at step 0 or at its latest checkpoint. If its folder holds
// it finished, that is the result.
func (r *run) begin(ctx context.Context) (*Result, error) {
	// A run that is under way has no more need of its starting weights, whose file may be gone.
	values, startErr := r.Init.values(r.network, r.Seed)
	if r.Dir != "" {
		if startErr != nil && r.folder().CheckFormat() != nil {
			return nil, startErr
		}
		if res, err := r.claim(r.header(values, startErr == nil)); res != nil || err != nil {
			return res, err
		}
		if resumed, err := r.resume(ctx); err != nil {
			return nil, err
		} else if resumed {
			return nil, r.rewind(r.trainer.Done())
		}
	}
	err := startErr
	if err == nil && r.Init.Adversarial != nil {
		values, err = r.pretrain(ctx, values)
	}
	if err == nil && r.Dir != "" {
		if err = r.rewind(-1); err == nil && !r.Init.drawn() {
			err = errors.Join(r.keepSeen(), r.folder().WriteStart(store.NewSnapshot(r.network, 0, values)))
		}
	}
	if err != nil {
		return nil, err
	}
	r.recorder.Past.Initial = trainer.State{Values: values}
	r.setOut(r.recorder.Past.Initial)
	return nil, r.checkpoint()
}

// claim takes the run's folder, and returns its result if that is there and whole.
func (r *run) claim(header store.Header) (res *Result, err error) {
	f := r.folder()
	r.unlock, err = claimFolder(f, header)
	if errors.Is(err, store.ErrUnwritable) {
		if stored, unread := f.Header(); unread == nil && differ(stored, header) == "" {
			if res, _ = r.finished(); res != nil {
				return res, nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	switch res, err = r.finished(); {
	case errors.Is(err, store.ErrDamaged):
		r.mending = true
		r.note("The run had ended, but its folder was damaged. Any measures that were added after its end must be taken again.")
	case res != nil || err != nil:
		return res, err
	}
	return nil, updateHeader(f, header)
}

// finished returns the result in the run's folder, or nil if it has none.
func (r *run) finished() (*Result, error) {
	if end, err := r.folder().End(); err != nil || end == nil || end.Network == nil {
		return nil, err
	}
	return load(r.Config, r.network)
}

// rewind has the folder forget all that came after a step. If it was damaged, it keeps copies of its end and its log.
func (r *run) rewind(step int) error {
	f := r.folder()
	if r.mending {
		if err := errors.Join(f.SetAsideEnd(), f.SetAsideLog(r.book.Log.Size())); err != nil {
			return err
		}
	}
	return f.Rewind(step)
}

// updateHeader stores where the data is now, and the settings that a resume may change.
func updateHeader(f store.Folder, now store.Header) error {
	h, err := f.Header()
	if len(now.Files) == 0 {
		now.Data, now.Files = h.Data, h.Files
	}
	if err != nil || spec.Difference([]any{h.Running, h.Data}, []any{now.Running, now.Data}) == "" {
		return err
	}
	h.Running, h.Data, h.Files = now.Running, now.Data, now.Files
	return f.WriteHeader(h)
}

func (r *run) setOut(s trainer.State) {
	r.trainer.Load(s)
	r.recorder.Final, r.checkpointed = r.final(), time.Now()
	r.book.Log.BatchLosses = slices.Grow(r.book.Log.BatchLosses, min(max(0, r.final()-s.Step), 1<<20))
}

// claimFolder locks a folder, if it holds this run or none.
func claimFolder(f store.Folder, header store.Header) (unlock func() error, err error) {
	if unlock, err = f.Lock(); err != nil {
		return nil, err
	}
	stored, err := f.Header()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.Tidy()
		err = f.Begin(header)
	case err != nil:
	case differ(stored, header) != "" && stored.Upgraded:
		err = fault.Inputf("%s holds a run of an earlier release, which had other defaults (%s); resume that run, or choose another folder", f, differ(stored, header))
	case differ(stored, header) != "":
		err = fault.Inputf("%s holds another run (%s); choose another folder", f, differ(stored, header))
	default:
		f.Tidy()
	}
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	return unlock, nil
}

// header describes the run for its folder, with its starting weights if they are known.
func (r *run) header(start network.Values, known bool) store.Header {
	h := describe(r.Config)
	if known && r.Init.File != "" {
		h.InitHash = hashOf(r.network, start)
	}
	for _, w := range r.watchers {
		h.Hooks = append(h.Hooks, describeHook(w.hook))
	}
	return h
}
