package hooks

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/measures"
)

// Until lets a run converge once a key has fallen to a level. Its zero value
// waits for a training error of 0.
type Until struct {
	Key   string // default train_error
	Level float64
	Above bool     // wait for the key to rise to the level instead
	When  Schedule // default: every epoch
}

func (u Until) key() string { return cmp.Or(u.Key, "train_error") }

// Plan implements Planner.
func (u Until) Plan(measures.Setup) (Plan, error) {
	if math.IsNaN(u.Level) {
		return Plan{}, errors.New("the level is not a number")
	}
	return Plan{When: cmp.Or(u.When, EveryEpochs(1)), Watch: []string{u.key()}, Stops: true, Converges: true}, nil
}

// On implements Hook.
func (u Until) On(ctx context.Context, e Event) error {
	number, ok, err := watch(ctx, e, u.key())
	if ok && (number == u.Level || (number > u.Level) == u.Above) {
		e.Converge()
	}
	return err
}

// Plateau lets a run converge once a key changes by less than a fraction of its
// value between two checks. Its zero value is the rule of Dupuis et al. 2023.
type Plateau struct {
	Key    string   // default train_loss
	Change float64  // default 0.005
	When   Schedule // default: every 2000 steps
}

func (p Plateau) key() string { return cmp.Or(p.Key, "train_loss") }

// Plan implements Planner.
func (p Plateau) Plan(measures.Setup) (Plan, error) {
	if !(p.Change >= 0) {
		return Plan{}, errors.New("the change must be positive")
	}
	return Plan{When: cmp.Or(p.When, EverySteps(2000)), Watch: []string{p.key()}, Stops: true, Converges: true}, nil
}

// On implements Hook.
func (p Plateau) On(ctx context.Context, e Event) error {
	number, ok, err := watch(ctx, e, p.key())
	if !ok {
		return err
	}
	var last check
	if err := e.LoadState(&last); err != nil || last.madeAt(e) {
		return err
	}
	change := math.Abs(number - last.Number)
	if last.Made && (change == 0 || change < cmp.Or(p.Change, defaults.PlateauChange)*math.Abs(last.Number)) {
		e.Converge()
	}
	return e.SaveState(check{Made: true, Step: e.Step(), Number: number})
}

// Patience stops a run once a key has not improved for some checks. The run ends
// with the best weights seen, also when its epochs run out first. An undefined value
// is no improvement, but checks count only from the first that is defined: a window has to fill.
type Patience struct {
	Key       string   // default validation_loss
	Checks    int      // default 5
	BurnIn    int      // the epochs before the first check that counts
	MinChange float64  // a smaller improvement does not count
	Maximise  bool     // larger is better
	When      Schedule // default: every epoch
}

func (p Patience) key() string { return cmp.Or(p.Key, "validation_loss") }

// Plan implements Planner.
func (p Patience) Plan(measures.Setup) (Plan, error) {
	if p.Checks < 0 || p.BurnIn < 0 || !(p.MinChange >= 0) {
		return Plan{}, errors.New("the number of checks, the burn-in and the least change cannot be negative")
	}
	return Plan{When: cmp.Or(p.When, EveryEpochs(1)), Watch: []string{p.key()}, Stops: true}, nil
}

// On implements Hook.
func (p Patience) On(ctx context.Context, e Event) error {
	if e.Epoch() < p.BurnIn {
		return nil
	}
	number, ok, err := watch(ctx, e, p.key())
	if err != nil || e.Kind() == End {
		return err
	}
	if p.Maximise {
		number = -number
	}
	var state struct {
		Best   check // Step is that of the latest check, Number the best so far
		Waited int
	}
	if err := e.LoadState(&state); err != nil || state.Best.madeAt(e) || (!ok && !state.Best.Made) {
		return err
	}
	if ok && (!state.Best.Made || number < state.Best.Number-p.MinChange) {
		state.Best.Number = number
		state.Waited = 0
		e.KeepWeights()
	} else if state.Waited++; state.Waited >= cmp.Or(p.Checks, defaults.PatienceChecks) {
		e.Stop()
	}
	state.Best.Made, state.Best.Step = true, e.Step()
	return e.SaveState(state)
}

// A check is what a stopper remembers of a look at its key.
type check struct {
	Made   bool
	Step   int
	Number float64
}

// madeAt is true for the second event of one step, which is not a second check.
func (c check) madeAt(e Event) bool { return c.Made && c.Step == e.Step() }

// watch returns a key's number, if it has one and the run is still going.
func watch(ctx context.Context, e Event, key string) (number float64, ok bool, err error) {
	if e.Kind() == End {
		return 0, false, nil
	}
	value, err := e.Value(ctx, key)
	return value.Number, err == nil && value.Undefined == "", err
}
