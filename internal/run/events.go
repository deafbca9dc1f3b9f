package run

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
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// due reports whether a schedule includes an event of the current step.
func (l *Loop) due(when hooks.Schedule, kind hooks.Kind) bool {
	return isDue(when, kind, l.trainer.StepsTaken(), l.Training.StepsPerEpoch())
}

func isDue(when hooks.Schedule, kind hooks.Kind, step, stepsPerEpoch int) bool {
	switch kind {
	case hooks.Start:
		return when.Start
	case hooks.Step:
		return when.Steps > 0 && step%when.Steps == 0
	case hooks.Epoch:
		return when.Epochs > 0 && (step/stepsPerEpoch)%when.Epochs == 0
	default:
		return when.End
	}
}

var errWeightsDiverged = fmt.Errorf("%w: a weight is not finite", trainer.ErrDiverged)

// syncView points the hooks' View at the current weights. It returns ErrDiverged if one is NaN or infinite.
func (l *Loop) syncView() error {
	l.snapshot.ShowTrainer(l.trainer)
	finite, err := l.trainer.Finite()
	if err == nil && !finite {
		return errWeightsDiverged
	}
	return err
}

// fire handles an event other than End. All measures are taken before any hook is called,
// so that the order of the hooks does not matter.
func (l *Loop) fire(ctx context.Context, kind hooks.Kind) error {
	evaluate := l.due(l.Evaluate, kind)
	if !evaluate && !slices.ContainsFunc(l.hooks, func(h plannedHook) bool { return l.due(h.When, kind) }) {
		return nil
	}
	if err := l.syncView(); err != nil {
		return err
	}
	if evaluate {
		if err := l.snapshot.Estimate(ctx); err != nil { // here it can be interrupted
			return err
		}
		if err := l.registry.Evaluate(ctx); err != nil {
			return err
		}
	}
	if err := l.takeMeasures(ctx, kind); err != nil {
		return err
	}
	for i := range l.hooks {
		if err := l.callHook(ctx, &l.hooks[i], kind, ""); err != nil {
			return err
		}
	}
	return nil
}

// takeMeasures logs the measures of every hook that is due.
func (l *Loop) takeMeasures(ctx context.Context, kind hooks.Kind) error {
	for _, h := range l.hooks {
		if !l.due(h.When, kind) {
			continue
		}
		for _, e := range h.entries {
			if err := l.registry.Take(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// callHook calls a hook if it is due.
func (l *Loop) callHook(ctx context.Context, h *plannedHook, kind hooks.Kind, reason hooks.Reason) error {
	if !l.due(h.When, kind) {
		return nil
	}
	e := &event{View: l.snapshot.For(h.owner), loop: l, hook: h, kind: kind, reason: reason}
	l.registry.BeginHook()
	err := fault.Guard(func() error { return h.hook.On(ctx, e) })
	if err = cmp.Or(l.device.Err(), errors.Join(err, e.err)); err != nil {
		return h.blame(err)
	}
	return nil
}

// event implements hooks.Event.
type event struct {
	observe.View
	loop   *Loop
	hook   *plannedHook
	kind   hooks.Kind
	reason hooks.Reason
	err    error // of Record and KeepWeights, which cannot return one
}

func (e *event) Kind() hooks.Kind     { return e.kind }
func (e *event) Epoch() int           { return e.Step() / e.loop.Training.StepsPerEpoch() }
func (e *event) Reason() hooks.Reason { return e.reason }

func (e *event) Batch() hooks.Batch {
	if e.kind == hooks.Start || e.kind == hooks.End {
		return nil
	}
	return observe.Batch(e.loop.trainer, e.loop.Data.Train())
}

func (e *event) Value(ctx context.Context, key string) (measures.Value, error) {
	return e.loop.registry.Value(ctx, key)
}

func (e *event) Record(values ...measures.Value) {
	for _, v := range values {
		e.err = errors.Join(e.err, e.loop.registry.Record(v))
	}
}

// decide notes that the hook has had a say in the run's end, even if its plan did not announce that.
func (e *event) decide() { e.loop.snapshot.States.Watch(e.hook.Watch) }

func (e *event) Stop() {
	if e.kind == hooks.End {
		return
	}
	e.decide()
	e.loop.control.Stopped = true
}

func (e *event) Converge() {
	l := e.loop
	if e.kind == hooks.End || l.control.Converged || e.Step() > l.Limit {
		return
	}
	e.decide()
	l.control.Converged = true
	l.control.ConvergedAt = e.Step()
}

func (e *event) KeepWeights() {
	if e.kind == hooks.End {
		return
	}
	e.decide()
	l := e.loop
	shown, err := l.snapshot.Values(context.Background())
	if err != nil {
		e.err = errors.Join(e.err, err)
		return
	}
	l.best = &bestWeights{
		step: e.Step(), values: network.Values{Weights: slices.Clone(shown.Weights), Statistics: slices.Clone(shown.Statistics)},
		states: l.registry.States(), checkpoints: l.recorder.Past.Checkpoints,
	}
}
