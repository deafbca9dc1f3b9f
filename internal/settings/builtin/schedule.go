package builtin

import (
	"cmp"

	"github.com/gengap/gengap/optim"
)

// Spanning returns a schedule that goes as s does in a run of some steps, whatever the run's
// length. A user's own is returned as it is.
func Spanning(s optim.Schedule, steps int) optim.Schedule {
	switch s := s.(type) {
	case optim.Cosine:
		s.Steps = cmp.Or(s.Steps, steps)
		return s
	case optim.Linear:
		s.Steps = cmp.Or(s.Steps, steps)
		return s
	case optim.OneCycle:
		s.Steps = cmp.Or(s.Steps, steps)
		return s
	case optim.WarmUp:
		if steps > 0 {
			s.Then = Spanning(s.Then, max(1, steps-s.Steps))
		}
		return s
	}
	return s
}

// SpanningAverage is Spanning for an average, which may be nil.
func SpanningAverage(a optim.Average, steps int) optim.Average {
	if swa, ok := a.(optim.SWA); ok && swa.FromEpoch == 0 {
		swa.FromStep = swa.First(optim.Length{Steps: steps})
		return swa
	}
	return a
}
