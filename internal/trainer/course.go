package trainer

// Continues reports whether a run takes the same first steps as another, and averages them alike.
// The two must differ only in their length, and in the settings that depend on it.
func (o Options) Continues(other Options, steps int) bool {
	for done := range steps {
		if o.Factor(done, nil) != other.Factor(done, nil) ||
			o.Average != nil && o.Average.Weight(done+1, o.Length()) != other.Average.Weight(done+1, other.Length()) {
			return false
		}
		for i, g := range o.Groups {
			// A group with Epochs takes those for its length.
			if g.Schedule != nil && g.Epochs == 0 && g.Schedule.Factor(done, o.Length()) != other.Groups[i].Schedule.Factor(done, other.Length()) {
				return false
			}
		}
	}
	return true
}
