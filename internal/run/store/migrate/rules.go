package migrate

// Rules are the ways in which runs have been trained and scored since format 2. A run of format 1 has
// none of them, and goes on as it began, so that all the runs of its sweep have one definition.
type Rules struct {
	// NoisyGap takes the gap with the training labels' noise put on the test labels too.
	NoisyGap bool
	// RefuseIdleSchedules refuses a run that ends within its warm-up, or goes on at a rate of 0.
	RefuseIdleSchedules bool
	// StandardiseImportedTargets lets an imported network have standardised targets, if its outputs fit those.
	StandardiseImportedTargets bool
}

// RulesOf returns the rules of a run by the version in its data's options, which [Run.Upgrade] sets to 1.
func RulesOf(dataVersion int) Rules {
	if dataVersion == 1 {
		return Rules{}
	}
	return Rules{NoisyGap: true, RefuseIdleSchedules: true, StandardiseImportedTargets: true}
}

// UnitOptions returns the options that mark the losses of a regression whose encoder is of format 1,
// which chose the targets' unit in its own way. For a later encoder it returns "".
func UnitOptions(encoderVersion int) string {
	if encoderVersion <= 1 {
		return FirstDefinition
	}
	return ""
}

// Gaps records under which definitions some classifiers took their gap. Without label noise the two
// definitions agree, so such a run can be pooled with runs of either.
type Gaps struct{ first, current bool }

// Add records a run by the options of its gap, and by whether it had label noise.
func (g *Gaps) Add(options string, noisy bool) {
	g.first = g.first || options == FirstDefinition
	g.current = g.current || noisy && options != FirstDefinition
}

// CommonOptions returns the options that every run's gap takes, if all the runs with
// noise are of format 1. Otherwise it returns "", and each gap keeps its own.
func (g Gaps) CommonOptions() string {
	if g.first && !g.current {
		return FirstDefinition
	}
	return ""
}
