package optim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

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

// Linear lowers the factor from 1 to Floor along a straight line, and stays there, as PyTorch's LinearLR does.
type Linear struct {
	Steps int // default: the whole run
	Floor float64
}

// Factor implements Schedule.
func (l Linear) Factor(done int, run Length) float64 {
	progress := min(1, float64(done)/float64(cmp.Or(l.Steps, run.Steps)))
	return l.Floor + float64((1-l.Floor)*(1-progress))
}

// Check implements Schedule.
func (l Linear) Check(run Length) error {
	if cmp.Or(l.Steps, run.Steps) <= 0 {
		return errors.New("a linear schedule needs a number of steps, its own or the run's")
	}
	return belowOne("floor", l.Floor)
}

// OneCycle raises the factor from Start to 1, lowers it to Floor at its last step, and stays there (Smith and Topin 2019).
// So the optimiser's rate is the highest. It is PyTorch's OneCycleLR with cycle_momentum=False.
type OneCycle struct {
	Steps  int     // default: the whole run
	Rise   float64 // the fraction of the steps in which the factor rises; default 0.3
	Start  float64 // default 0.04
	Floor  float64 // default Start/10,000
	Linear bool    // follow straight lines, in place of half cosines
}

// Factor implements Schedule.
func (c OneCycle) Factor(done int, run Length) float64 {
	steps := float64(cmp.Or(c.Steps, run.Steps))
	start := cmp.Or(c.Start, defaults.OneCycleStart)
	floor := cmp.Or(c.Floor, start/defaults.OneCycleFall)
	peak := float64(cmp.Or(c.Rise, defaults.OneCycleRise)*steps) - 1
	at := float64(done)
	if at < peak {
		return c.between(start, 1, at/peak)
	}
	return c.between(1, floor, min(1, (at-peak)/(steps-1-peak)))
}

// between returns the factor at some progress, from 0 to 1, on the way between two others.
func (c OneCycle) between(from, to, progress float64) float64 {
	left := (1 + math.Cos(math.Pi*progress)) / 2
	if c.Linear {
		left = 1 - progress
	}
	return to + float64((from-to)*left)
}

// Check implements Schedule.
func (c OneCycle) Check(run Length) error {
	if cmp.Or(c.Steps, run.Steps) <= 0 {
		return errors.New("a one-cycle schedule needs a number of steps, its own or the run's")
	}
	return cmp.Or(belowOne("rise", c.Rise), belowOne("start", c.Start), belowOne("floor", c.Floor))
}

// Milestones multiplies the rate by Gamma after each of some epochs, or steps, as PyTorch's MultiStepLR does.
type Milestones struct {
	Epochs, Steps []int   // set one of them, in rising order
	Gamma         float64 // default 0.1
}

// Factor implements Schedule.
func (m Milestones) Factor(done int, run Length) float64 {
	milestones := m.Steps
	if len(m.Epochs) > 0 {
		milestones = m.Epochs
		done /= run.StepsPerEpoch
	}
	passed, _ := slices.BinarySearch(milestones, done+1)
	return math.Pow(cmp.Or(m.Gamma, defaults.StepGamma), float64(passed))
}

// Check implements Schedule.
func (m Milestones) Check(Length) error {
	if (len(m.Epochs) == 0) == (len(m.Steps) == 0) {
		return errors.New("a milestone schedule needs a list of either epochs or steps")
	}
	if list := slices.Concat(m.Epochs, m.Steps); list[0] < 1 || !slices.IsSorted(list) {
		return fmt.Errorf("milestones must be positive and in rising order, not %v", list)
	}
	return notNegative("gamma", m.Gamma)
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
