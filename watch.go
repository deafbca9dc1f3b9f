package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/observe"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// A watcher is a hook that has been checked.
type watcher struct {
	hooks.Plan
	hook    hooks.Hook
	index   int    // among the hooks
	owner   string // of its state
	entries []*observe.Entry
}

// blame returns an error that names the hook.
func (w *watcher) blame(err error) error {
	return &fault.HookError{Index: w.index, Hook: w.hook, Err: err}
}

// enlist checks the hooks.
func (r *run) enlist(hs []hooks.Hook) error {
	for i, h := range hs {
		w, err := r.watcher(i, h)
		if err == nil {
			err = r.enlistBoard(h)
		}
		if err != nil {
			return fault.Inputf("%w", w.blame(err))
		}
		if w.Stops || w.Converges {
			r.scene.Watch(w.Watch)
		}
		r.watchers, r.stops, r.converges = append(r.watchers, w), r.stops || w.Stops, r.converges || w.Converges
	}
	return nil
}

// needs checks the hooks' measures and keys, and returns the windows they read.
func (r *run) needs() (needs []replay.Need, err error) {
	for i := range r.watchers {
		w := &r.watchers[i]
		var windows []replay.Need
		if w.entries, windows, err = r.enter(w.Measures, w.When); err != nil {
			return nil, err
		}
		needs = slices.Concat(needs, windows, needsOf(w.Windows, w.When))
	}
	for _, w := range r.watchers {
		for _, key := range w.Watch {
			if err := r.book.Check(key); err != nil {
				return nil, w.blame(err)
			}
			needs = append(needs, needsOf(r.book.Windows(key), w.When)...)
		}
	}
	return needs, nil
}

func (r *run) watcher(i int, h hooks.Hook) (watcher, error) {
	w := watcher{hook: h, index: i, owner: fmt.Sprint("hook ", i+1)}
	w.When = hooks.Schedule{Start: true, Steps: 1, Epochs: 1, End: true}
	if h == nil {
		return w, errors.New("it is nil")
	}
	planner, ok := h.(hooks.Planner)
	if !ok {
		return w, nil
	}
	err := fault.Guard(func() (err error) {
		w.Plan, err = planner.Plan(r.scene.For(w.owner).Setup())
		return err
	})
	if err == nil && w.Stops && !w.When.Start && w.When.Steps == 0 && w.When.Epochs == 0 {
		err = errors.New("it is to end the run, but is never due before the end")
	}
	return w, errors.Join(err, checkSchedule(w.When))
}

func (r *run) due(when hooks.Schedule, kind hooks.Kind) bool {
	switch step := r.trainer.Done(); kind {
	case hooks.Start:
		return when.Start
	case hooks.Step:
		return when.Steps > 0 && step%when.Steps == 0
	case hooks.Epoch:
		return when.Epochs > 0 && (step/r.trainer.StepsPerEpoch())%when.Epochs == 0
	default:
		return when.End
	}
}

var errWeights = fmt.Errorf("%w: a weight is not finite", ErrDiverged)

// show turns the scene to the live weights, unless they have diverged.
func (r *run) show() error {
	if step := r.trainer.Done(); r.shown != step {
		r.scene.ShowLive(step, r.trainer.Storage())
		r.shown = step
	}
	finite, err := r.trainer.Finite()
	if err == nil && !finite {
		return errWeights
	}
	return err
}

// fire handles an event other than End.
func (r *run) fire(ctx context.Context, kind hooks.Kind) error {
	evaluate := r.due(r.Evaluate, kind)
	if !evaluate && !slices.ContainsFunc(r.watchers, func(w watcher) bool { return r.due(w.When, kind) }) {
		return nil
	}
	if err := r.show(); err != nil {
		return err
	}
	if err := r.measure(ctx, kind, evaluate); err != nil {
		return err
	}
	for i := range r.watchers {
		if err := r.call(ctx, &r.watchers[i], kind, ""); err != nil {
			return err
		}
	}
	return nil
}

// measure takes all that is due. It comes before any hook is called, so that
// their order does not matter.
func (r *run) measure(ctx context.Context, kind hooks.Kind, evaluate bool) error {
	if evaluate {
		if err := r.book.Evaluate(ctx); err != nil {
			return err
		}
	}
	for _, w := range r.watchers {
		for _, e := range w.entries {
			if !r.due(w.When, kind) {
				break
			}
			if err := r.book.Take(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// call calls a hook if it is due.
func (r *run) call(ctx context.Context, w *watcher, kind hooks.Kind, reason hooks.Reason) error {
	if !r.due(w.When, kind) {
		return nil
	}
	e := &event{View: r.scene.For(w.owner), run: r, hook: w, kind: kind, reason: reason}
	r.book.BeginHook()
	err := fault.Guard(func() error { return w.hook.On(ctx, e) })
	if err = cmp.Or(r.device.Err(), errors.Join(err, e.err)); err != nil {
		return w.blame(err)
	}
	return nil
}

// event implements hooks.Event.
type event struct {
	observe.View
	run    *run
	hook   *watcher
	kind   hooks.Kind
	reason hooks.Reason
	err    error // of a method that returns none
}

func (e *event) Kind() hooks.Kind     { return e.kind }
func (e *event) Epoch() int           { return e.Step() / e.run.trainer.StepsPerEpoch() }
func (e *event) Reason() hooks.Reason { return e.reason }

func (e *event) Batch() hooks.Batch {
	if e.kind == hooks.Start || e.kind == hooks.End {
		return nil
	}
	return observe.Batch(e.run.trainer, e.run.Data.Train())
}

func (e *event) Value(ctx context.Context, key string) (measures.Value, error) {
	return e.run.book.Value(ctx, key)
}

func (e *event) Record(values ...measures.Value) {
	for _, v := range values {
		e.err = errors.Join(e.err, e.run.book.Record(v))
	}
}

func (e *event) Stop() {
	if e.kind != hooks.End {
		e.run.scene.Watch(e.hook.Watch)
		e.run.control.Stopped = true
	}
}

func (e *event) Converge() {
	if r := e.run; !r.control.Converged && e.kind != hooks.End && e.Step() <= r.limit() {
		r.scene.Watch(e.hook.Watch)
		r.control.Converged, r.control.SearchEnd = true, e.Step()
		r.recorder.Final = r.final()
	}
}

func (e *event) KeepWeights() {
	if r := e.run; e.kind != hooks.End {
		r.scene.Watch(e.hook.Watch)
		r.kept = &trainer.State{Step: e.Step(), Values: r.trainer.Storage().Read()}
		r.keptAnchors, r.keptStates = r.recorder.Past.Anchors, r.book.States()
	}
}
