// Package defaults holds what a zero stands for, in the settings where a sweep must know
// that too. Stored runs and their names rely on these values.
package defaults

// Of a run.
const (
	Scheme         = "pytorch"
	OpenEndedSteps = 1_000_000 // after which a search with no limit of its own is given up
)

// Of an adversarial start.
const (
	AdversarialRate   = 0.01
	AdversarialBatch  = 128
	AdversarialSteps  = 500_000
	AdversarialZeroed = 0.1
)

// Of layers, schedules and hooks.
const (
	LeakySlope    = 0.01
	StepGamma     = 0.1
	PlateauChange = 0.005
)
