package trainer

// Continues reports whether a run takes the same first steps as another, which differs from it
// only in its length and in what depends on that.
func (o Options) Continues(other Options, steps int) bool {
	for done := range steps {
		if o.Schedule.Factor(done, o.Length()) != other.Schedule.Factor(done, other.Length()) {
			return false
		}
	}
	return true
}
