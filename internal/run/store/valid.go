package store

import (
	"math"
	"slices"
)

// A checksum shows that a record is as it was written. These checks are for one that
// gengap did not write, and refuse what would otherwise be used as an index or a length.

func isStep(step int) bool { return 0 <= step && step <= math.MaxInt32 }

func (s *Segment) valid() bool {
	return !slices.ContainsFunc(s.Values, func(v Value) bool { return v.Key == "" || !isStep(v.Step) || math.IsNaN(v.StdErr) })
}

func (c *Checkpoint) valid() bool {
	reached := func(step int) bool { return 0 <= step && step <= c.Network.Step }
	return isStep(c.Network.Step) && c.LogSize >= 0 && reached(c.Control.ConvergedAt) && (c.Kept == nil || reached(c.Kept.Step))
}

func (e *End) valid() bool {
	if !isStep(e.Steps) || e.LogSize < 0 {
		return false
	}
	if e.Network == nil {
		return slices.Contains([]string{"interrupted", "diverged", "failed"}, e.Reason) && e.Trajectory == 0
	}
	return slices.Contains([]string{"completed", "converged", "stopped"}, e.Reason) && isStep(e.Network.Step) && e.Network.Step <= e.Steps &&
		0 <= e.Trajectory && e.Trajectory <= e.Network.Step+1 && len(e.TrajectorySums) == e.Trajectory
}
