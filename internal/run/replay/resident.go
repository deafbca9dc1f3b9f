package replay

import "github.com/gengap/gengap/internal/run/window"

// Resident returns the most bytes of the host's memory that the reserved windows take:
// their iterates, their distances, and the work of finding those.
func (r *Recorder) Resident() float64 {
	var held, work int64
	for _, t := range r.tracks {
		matrix := 8 * int64(t.size) * int64(t.size)
		held, work = held+matrix, max(work, window.Workspace(t.size, t.width)-matrix)
		if t.home == inMemory {
			held += 4 * int64(min(t.size, r.LastStep()+1)) * int64(t.width)
		}
	}
	return float64(held + work)
}
