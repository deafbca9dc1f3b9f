// Package hooks holds what is called while a network trains: the Hook
// interface, schedules, and ready hooks that measure and that stop a run.
//
// Watching changes nothing: the weights come out bit for bit the same with any
// hooks in any order, unless one ends the run.
package hooks

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/run/sealed"
	"github.com/gengap/gengap/measures"
)

// A Hook is called on every event, unless it is a Planner. An error stops the
// run. Its own fields hold options only; state belongs in the Event.
type Hook interface {
	On(ctx context.Context, e Event) error
}

// A Planner is a Hook that says before step 1 when it is due and what it needs.
type Planner interface {
	Hook
	Plan(s measures.Setup) (Plan, error)
}

// A Plan is what a hook says beforehand.
type Plan struct {
	When     Schedule
	Measures []measures.Measure // taken and recorded whenever the hook is due, before it is called
	Watch    []string           // keys that it passes to Event.Value; an unknown one is refused
	Windows  []measures.Window  // windows that it reads
	// Stops says that it may end the run, which lifts the default number of epochs.
	Stops bool
	// Converges says that it may call Event.Converge; the key "converged" is then recorded.
	Converges bool
}

// An Event is a moment of a run. At step k the weights are θ_k, while the
// minibatch is that of the training pass at θ_{k−1}.
type Event interface {
	measures.View

	Kind() Kind
	// Epoch is the number of whole epochs done.
	Epoch() int
	// Reason says why the run ended. It is empty before End.
	Reason() Reason
	// Batch returns the step's minibatch. It is nil at Start and End.
	Batch() Batch

	// Value returns a key's value at this step: train_loss, test_error and their
	// like, or a key of one of the run's measures. It is computed at most once.
	Value(ctx context.Context, key string) (measures.Value, error)
	// Record adds values of the hook's own to the run's log.
	Record(values ...measures.Value)

	// Stop ends the run after this step.
	Stop()
	// Converge ends the search for a condition: the run takes its Config's
	// ThenSteps more steps, and ends. Only the first call counts.
	Converge()
	// KeepWeights makes the run end with this step's weights, unless it is called
	// again later.
	KeepWeights()
}

// A Batch is the training pass behind the latest update. Its tensors are copies
// in PyTorch's layout.
type Batch interface {
	// Rows are the training rows in it.
	Rows() measures.Rows
	// Inputs are those rows after augmentation, [rows, shape…].
	Inputs() *tensor.Dense
	// Loss is the mean of Losses.
	Loss() float64
	// Losses holds each row's loss, [rows].
	Losses() *tensor.Dense
	// Activations holds the output of every activation function, in training mode.
	Activations() []measures.Tensor
	// Gradients are those of Loss, before clipping and weight decay.
	Gradients() []measures.Tensor

	sealed.Interface
}

// A Kind is one of the four kinds of event.
type Kind string

// The kinds of event, in the order in which they fire at one step.
const (
	Start Kind = "start" // at step 0; not again on a resume
	Step  Kind = "step"  // after an update
	Epoch Kind = "epoch" // after the update that completes an epoch
	End   Kind = "end"   // always, whatever the reason
)

// A Reason says why a run ended.
type Reason string

// The reasons for which a run ends.
const (
	Completed   Reason = "completed"   // it used its epochs or steps
	Converged   Reason = "converged"   // a hook's condition was met
	Stopped     Reason = "stopped"     // a hook stopped it
	Interrupted Reason = "interrupted" // its context was cancelled
	Diverged    Reason = "diverged"    // the loss or a weight ceased to be finite
	Failed      Reason = "failed"      // a hook or the disk gave an error
)

// Finished reports whether the run came to a proper end, with weights to measure.
func (r Reason) Finished() bool { return r == Completed || r == Converged || r == Stopped }
