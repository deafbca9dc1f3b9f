package optim

import (
	"cmp"
	"errors"
	"math"

	"github.com/gengap/gengap/internal/settings/defaults"
)

// A Schedule multiplies the optimiser's learning rate by a factor that depends on the step. It has no
// state.
type Schedule interface {
	// Factor returns the factor for the next update, when done updates have been made.
	Factor(done int, run Length) float64
	// Check reports options that make no sense for a run.
	Check(run Length) error
}

// Length says how long a run is.
type Length struct {
	StepsPerEpoch int
	Steps         int // 0 if it has no set length
}

// Constant leaves the rate alone.
type Constant struct{}

// Factor implements Schedule.
func (Constant) Factor(int, Length) float64 { return 1 }

// Check implements Schedule.
func (Constant) Check(Length) error { return nil }

// StepDecay multiplies the rate by Gamma after every so many epochs, or steps.
type StepDecay struct {
	Epochs, Steps int     // set one of them
	Gamma         float64 // default 0.1
}

// Factor implements Schedule.
func (s StepDecay) Factor(done int, run Length) float64 {
	if s.Epochs > 0 {
		done /= run.StepsPerEpoch
	}
	return math.Pow(cmp.Or(s.Gamma, defaults.StepGamma), float64(done/max(s.Steps, s.Epochs)))
}

// Check implements Schedule.
func (s StepDecay) Check(Length) error {
	if min(s.Epochs, s.Steps) != 0 || max(s.Epochs, s.Steps) == 0 {
		return errors.New("a step schedule needs a positive number of either epochs or steps")
	}
	return notNegative("gamma", s.Gamma)
}

// Cosine lowers the factor from 1 to Floor along half a cosine, and stays there.
type Cosine struct {
	Steps int // default: the whole run
	Floor float64
}

// Factor implements Schedule.
func (c Cosine) Factor(done int, run Length) float64 {
	progress := min(1, float64(done)/float64(cmp.Or(c.Steps, run.Steps)))
	return c.Floor + (1-c.Floor)*(1+math.Cos(math.Pi*progress))/2
}

// Check implements Schedule.
func (c Cosine) Check(run Length) error {
	if cmp.Or(c.Steps, run.Steps) <= 0 {
		return errors.New("a cosine schedule needs a number of steps, its own or the run's")
	}
	return belowOne("floor", c.Floor)
}

// WarmUp raises the factor linearly, through 1/Steps, 2/Steps, …, 1. It then starts another schedule,
// which sees only the rest of the run.
type WarmUp struct {
	Steps int
	Then  Schedule // default Constant
}

func (w WarmUp) rest(run Length) (Schedule, Length) {
	if run.Steps > 0 {
		run.Steps = max(1, run.Steps-w.Steps)
	}
	if w.Then == nil {
		return Constant{}, run
	}
	return w.Then, run
}

// Factor implements Schedule.
func (w WarmUp) Factor(done int, run Length) float64 {
	if done < w.Steps {
		return float64(done+1) / float64(w.Steps)
	}
	then, run := w.rest(run)
	return then.Factor(done-w.Steps, run)
}

// Check implements Schedule.
func (w WarmUp) Check(run Length) error {
	if w.Steps < 1 {
		return errors.New("a warm-up needs at least one step")
	}
	then, run := w.rest(run)
	return then.Check(run)
}
