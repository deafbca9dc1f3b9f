package gengap

import (
	"fmt"

	"github.com/gengap/gengap/optim"
)

// deadFactor is a factor of the rate at which float32 weights no longer move.
const deadFactor = 1e-12

// checkUseful refuses a ready schedule under which a run of at most so many steps would
// end before it reaches its rate, or go on after that has fallen to nothing.
func checkUseful(schedule optim.Schedule, stepsPerEpoch, steps int) error {
	switch s := schedule.(type) {
	case optim.WarmUp:
		if s.Steps > steps {
			return fmt.Errorf("the warm-up takes %d steps, and the run ends inside it, after %d; shorten the one or lengthen the other", s.Steps, steps)
		}
		return checkUseful(s.Then, stepsPerEpoch, steps-s.Steps)
	case optim.Cosine:
		if s.Floor == 0 && 0 < s.Steps && s.Steps < steps {
			return fmt.Errorf("the cosine schedule reaches a rate of 0 after %d steps, and up to %d more would follow; "+
				"give it a floor, or end the run there", s.Steps, steps-s.Steps)
		}
	case optim.StepDecay:
		if s.Factor(steps/2, optim.Length{StepsPerEpoch: stepsPerEpoch}) < deadFactor {
			return fmt.Errorf("the step schedule brings the rate to nothing within the first half of up to %d steps; "+
				"let it fall more slowly, or limit the run's epochs", steps)
		}
	}
	return nil
}
