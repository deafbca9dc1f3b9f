package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// Train runs a config, calling the hooks as it goes. Settings, hooks and memory
// are checked before step 1.
//
// If the config's Dir holds this same run, Train resumes it, or returns its result
// if it has finished; what a damaged folder has lost is trained again.
// Cancelling the context interrupts the run, with a checkpoint.
// A run that began and was then interrupted, diverged or failed returns both its
// Result and an error.
func Train(ctx context.Context, c Config, hs ...hooks.Hook) (res *Result, err error) {
	r, err := newRun(c)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := fault.Guard(func() error { return r.plan(hs) }); err != nil {
		return nil, err
	}
	if err := fault.Guard(r.compileIfItFits); err != nil {
		return nil, err
	}
	if err := fault.Guard(func() (err error) {
		res, err = r.begin(ctx)
		return err
	}); err != nil {
		return res, err
	}
	if res == nil {
		patient, release := withGrace(ctx)
		defer release()
		res, err = r.end(ctx, patient, fault.Guard(func() error { return r.loop(ctx, patient) }))
	}
	return res, cmp.Or(err, r.boards.sync(res.log))
}

// Check makes the checks that Train makes before step 1, as for the CPU, and returns the config with
// every default filled in. It trains nothing and writes nothing.
func Check(c Config, hs ...hooks.Hook) (_ Config, err error) {
	device := c.Device
	c.Device = nil
	r, err := newRun(c)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	err = fault.Guard(func() (err error) {
		if err = r.plan(hs); err == nil && r.Init.File != "" {
			_, err = r.Init.values(r.network, r.Seed)
		}
		return err
	})
	c = r.Config
	c.Device = device
	return c, err
}

func newRun(c Config) (*run, error) {
	r := &run{plainTable: c.isPlainTable()}
	c, n, err := c.prepare()
	if err != nil {
		return nil, err
	}
	if r.lab, err = newLab(c, &replay.Past{Training: c.training(n), Folder: store.Folder(c.Dir)}, new(store.Log)); err != nil {
		return nil, err
	}
	r.book.Excused = replay.ErrReplay
	return r, nil
}

// A run is the state of one call to Train: the trainer, its hooks and its checkpoints.
type run struct {
	*lab
	trainer    *trainer.Trainer
	watchers   []watcher
	boards     boards
	stops      bool // a hook may end the run
	converges  bool // a hook waits for a condition
	plainTable bool // its update is left to the defaults for a table

	control      store.Control
	kept         *trainer.State    // the weights to end with
	keptAnchors  []trainer.State   // from which their window can be replayed
	keptStates   map[string][]byte // and the state of the measures then
	longest      int               // the largest window that was announced
	shown        int               // the step that the scene shows
	mending      bool              // the folder was found damaged
	checkpointed time.Time
	unlock       func() error
}

func (r *run) close() error {
	err := r.lab.close()
	if r.unlock != nil {
		err = errors.Join(err, r.unlock())
	}
	return err
}

// plan checks the hooks, settles the run's length, and finds room for its windows.
func (r *run) plan(hs []hooks.Hook) error {
	if err := r.enlist(hs); err != nil {
		return err
	}
	if err := r.checkUnseen(); err != nil {
		return err
	}
	r.Config = r.withHookDefaults(r.plainTable, r.stops, r.converges)
	training := r.training(r.network)
	err := training.Check()
	if err == nil && r.Data.Recipe().Options.Version != 1 { // a run of format 1 is carried on as it began
		err = checkUseful(r.Schedule, training.StepsPerEpoch(), r.final())
	}
	if err != nil {
		return fault.Inputf("%w", err)
	}
	r.recorder.Past.Training, r.recorder.Final, r.shown = training, r.final(), -1
	needs, err := r.needs()
	if err != nil {
		return err
	}
	for _, need := range needs {
		r.longest = max(r.longest, need.Size)
	}
	return r.recorder.Reserve(needs, r.trajectoryBytes())
}

func (r *run) compile() (err error) {
	if r.trainer, err = trainer.New(r.device, r.recorder.Past.Training); err != nil {
		return fault.Inputf("%w", err)
	}
	return nil
}

// final returns the last step, as far as it is known.
func (r *run) final() int {
	if r.control.Converged {
		return r.control.SearchEnd + r.ThenSteps
	}
	return r.limit() + r.ThenSteps
}

// grace is how long hooks may go on after an interruption. Most finish in that
// time, and the checkpoint is then of the very step.
const grace = time.Second

func withGrace(ctx context.Context) (patient context.Context, release func()) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return patient, func() {
		stop()
		cancel()
	}
}

// An interruption is the error of the run's context.
type interruption struct{ error }

func (i interruption) Unwrap() error { return i.error }

// loop trains until the run is over or something goes wrong. Hooks get the patient context.
func (r *run) loop(ctx, patient context.Context) error {
	if err := r.recorder.Capture(patient, r.trainer.Done(), r.trainer.Storage()); err != nil {
		return err
	}
	if !r.control.Started {
		if err := r.fire(patient, hooks.Start); err != nil {
			return err
		}
		r.control.Started = true
	}
	for !r.control.Stopped && r.trainer.Done() < r.recorder.Final {
		if ctx.Err() != nil {
			if err := r.checkpoint(); err != nil {
				return err
			}
			return ctx.Err()
		}
		if err := r.boards.syncIfDue(r.book.Log); err != nil {
			return err
		}
		if err := r.step(patient); err != nil {
			return err
		}
	}
	return cmp.Or(r.checkpoint(), r.boards.sync(r.book.Log))
}

func (r *run) step(ctx context.Context) error {
	loss, err := r.trainer.Step()
	if err != nil {
		return err
	}
	step, log := r.trainer.Done(), r.book.Log
	if log.BatchLosses = append(log.BatchLosses, float32(loss)); !kernel.Finite(loss) {
		return fmt.Errorf("%w: the loss is %v", ErrDiverged, loss)
	}
	r.reportStep(loss)
	if err := r.recorder.Capture(ctx, step, r.trainer.Storage()); err != nil {
		return err
	}
	if err := r.fire(ctx, hooks.Step); err != nil {
		return err
	}
	if step%r.trainer.StepsPerEpoch() == 0 {
		if err := r.fire(ctx, hooks.Epoch); err != nil {
			return err
		}
	}
	r.anchor()
	if r.checkpointDue() {
		return r.checkpoint()
	}
	return nil
}

func (r *run) reportStep(loss float64) {
	if r.Progress == nil {
		return
	}
	p := Progress{Phase: "training", Done: r.trainer.Done(), Total: r.recorder.Final, Loss: loss}
	if r.openEnded() && !r.control.Converged {
		p.Total = 0
	}
	perEpoch := r.trainer.StepsPerEpoch()
	p.Epoch, p.Epochs = (p.Done+perEpoch-1)/perEpoch, (p.Total+perEpoch-1)/perEpoch
	for _, key := range [...]string{"test_rmse", "test_error"} {
		if latest, ok := r.book.Log.Latest(key); ok && latest.Undefined == "" {
			p.Test.Key, p.Test.Number = key, latest.Number
		}
	}
	r.report(p)
}
