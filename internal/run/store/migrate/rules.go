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
