package hooks

import (
	"context"

	"github.com/gengap/gengap/measures"
)

// A Schedule says on which events a hook is due. The zero value is never due.
type Schedule struct {
	Start  bool
	Steps  int // after every so many steps
	Epochs int // after every so many epochs
	End    bool
}

// EverySteps is due after steps n, 2n, ….
func EverySteps(n int) Schedule { return Schedule{Steps: n} }

// EveryEpochs is due after epochs n, 2n, ….
func EveryEpochs(n int) Schedule { return Schedule{Epochs: n} }

// AtEnd is due when the run ends.
func AtEnd() Schedule { return Schedule{End: true} }

// Func returns a hook that calls f on a schedule.
func Func(when Schedule, f func(ctx context.Context, e Event) error) Hook {
	return function{When: when, Call: f}
}

type function struct {
	When Schedule
	Call func(context.Context, Event) error
}

func (f function) Plan(measures.Setup) (Plan, error)     { return Plan{When: f.When}, nil }
func (f function) On(ctx context.Context, e Event) error { return f.Call(ctx, e) }

// Measure returns a hook that records measures on a schedule, and always for the
// final weights, so that the latest value of each key describes the result.
func Measure(when Schedule, ms ...measures.Measure) Hook {
	when.End = true
	return recorder{When: when, Measures: ms}
}

type recorder struct {
	When     Schedule
	Measures []measures.Measure
}

func (r recorder) Plan(measures.Setup) (Plan, error) {
	return Plan{When: r.When, Measures: r.Measures}, nil
}

// On has nothing left to do: the run takes a plan's measures before it calls the hook.
func (recorder) On(context.Context, Event) error { return nil }
