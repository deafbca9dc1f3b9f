package optim

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gengap/gengap/internal/settings/defaults"
)

// An Average says how a run's iterates are averaged. After each step, the average moves towards the
// iterate θ by a ← a + w·(θ − a). It begins as a copy of the first iterate whose w is above 0.
type Average interface {
	// Weight returns w, from 0 to 1, for the iterate that so many updates have led to.
	Weight(step int, run Length) float64
	// Check reports options that make no sense for a run.
	Check(run Length) error
}

// SWA is the equal average of the iterates from some step on (Izmailov et al. 2018).
type SWA struct {
	// The first iterate is that after so many steps, or epochs. By default it is that after three quarters of the run.
	FromStep, FromEpoch int
	// The others follow it at this distance; by default one step.
	EverySteps, EveryEpochs int
}

// First returns the step of the first iterate.
func (a SWA) First(run Length) int {
	return cmp.Or(inSteps(a.FromStep, a.FromEpoch, run), run.Steps-run.Steps/4)
}

// Weight implements Average.
func (a SWA) Weight(step int, run Length) float64 {
	since, every := step-a.First(run), cmp.Or(inSteps(a.EverySteps, a.EveryEpochs, run), 1)
	if since < 0 || since%every != 0 {
		return 0
	}
	return 1 / float64(since/every+1)
}

// Check implements Average.
func (a SWA) Check(run Length) error {
	if err := cmp.Or(oneUnit("begins", a.FromStep, a.FromEpoch), oneUnit("takes iterates", a.EverySteps, a.EveryEpochs)); err != nil {
		return err
	}
	if a.First(run) == 0 {
		return errors.New("in a run with no set length, SWA needs the step or the epoch at which it begins")
	}
	return beginsInTime(a.First(run), run)
}

// EMA is the exponential moving average of the iterates, with w = 1 − Decay.
type EMA struct {
	Decay float64 // default 0.99
	// The first iterate is that after so many steps, or epochs. By default it is that after one step.
	FromStep, FromEpoch int
}

// Weight implements Average.
func (a EMA) Weight(step int, run Length) float64 {
	if step < inSteps(a.FromStep, a.FromEpoch, run) {
		return 0
	}
	return 1 - cmp.Or(a.Decay, defaults.EMADecay)
}

// Check implements Average.
func (a EMA) Check(run Length) error {
	return cmp.Or(belowOne("decay", a.Decay), oneUnit("begins", a.FromStep, a.FromEpoch), beginsInTime(inSteps(a.FromStep, a.FromEpoch, run), run))
}

// inSteps returns a count that is given in steps or in epochs.
func inSteps(steps, epochs int, run Length) int {
	const beyondAnyRun = 1<<31 - 1
	return cmp.Or(steps, int(min(float64(epochs)*float64(run.StepsPerEpoch), beyondAnyRun)))
}

func oneUnit(what string, steps, epochs int) error {
	if min(steps, epochs) != 0 {
		return fmt.Errorf("an average %s after a positive number of either steps or epochs", what)
	}
	return nil
}

func beginsInTime(first int, run Length) error {
	if 0 < run.Steps && run.Steps < first {
		return fmt.Errorf("the average would begin at step %d, and the run ends at %d", first, run.Steps)
	}
	return nil
}
