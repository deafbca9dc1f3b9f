// Package run is the training loop, and what is done with a run after it.
//
// Package gengap fills in a Config's defaults and passes it here as [Options]. [New] and [Loop.Prepare]
// check the hooks, and [Loop.Run] trains. That, [Load] and [Import] each give a [Result].
//
// Each part of a run's state has one owner:
//
//   - the step, the live weights and the optimiser's moments: the [trainer.Trainer];
//   - the last step, and the weights to end with: the [Loop], as its hooks decide them;
//   - the copy of the weights that hooks see, and their saved states: the [observe.Snapshot];
//   - the measures, and the log of their values: the [observe.Registry];
//   - windows of earlier iterates, and the checkpoints to replay them from: the [replay.Recorder].
package run

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// Options are a checked gengap.Config with its defaults filled in, in the form that the loop needs.
type Options struct {
	Data     *data.Set
	Training trainer.Options // all that shapes a step
	Init     Init

	// Limit is the step at which the run ends, or gives up waiting for a hook's condition.
	Limit int
	// ThenSteps are taken after that condition is met, or after Limit.
	ThenSteps int
	// Evaluate says when the losses and errors over all rows are recorded.
	Evaluate hooks.Schedule

	// Settings is the Config itself. It is stored in the folder's header, and compared on a resume.
	Settings any
	Running
	// Shorter is set if the folder holds this run with a lower Limit.
	Shorter *Shorter

	Folder       store.Folder // empty if nothing is to be written
	TensorBoards []string     // the folders to write TensorBoard's events to
	Device       backend.Device
	Threads      int
	Progress     func(Progress) // may be nil
}

// Running holds the settings that are stored with a run but may change on a resume.
type Running struct {
	CheckpointEvery int
	KeepTrajectory  bool
	Memory          int64
	AlsoTest        []data.AlsoTest
}

// Progress converts to gengap.Progress, which describes its fields.
type Progress struct {
	Phase         string
	Done, Total   int
	Loss          float64
	Note          string
	Epoch, Epochs int
	Test          struct {
		Key    string
		Number float64
	}
}

// MaxSteps bounds every count of steps or epochs, so that the sum of two fits an int32.
const MaxSteps = math.MaxInt32 / 2

// CheckRange refuses a count that is negative or above most.
func CheckRange(name string, n, most int) error {
	if n < 0 || n > most {
		return fmt.Errorf("%s must lie between 0 and %d, not %d", name, most, n)
	}
	return nil
}

// CheckPeriods refuses a hook's schedule whose periods are out of range.
func CheckPeriods(s hooks.Schedule) error {
	return cmp.Or(CheckRange("a schedule's steps", s.Steps, MaxSteps), CheckRange("a schedule's epochs", s.Epochs, MaxSteps))
}

func (o *Options) network() *network.Network { return o.Training.Network }

// openEnded reports whether the run has no length of its own, and waits for a hook to end it.
func (o *Options) openEnded() bool { return o.Training.Steps == 0 }
