package observe

import (
	"sync/atomic"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

// reads records which held-out rows are read. A snapshot shares it with its siblings.
type reads struct {
	set              *data.Set // the run's data, as views show it
	validation, test atomic.Bool
}

func newReads(set *data.Set) *reads {
	r := new(reads)
	r.set = set.Observed(func() { r.note(measures.ValidationRows) }, func() { r.note(measures.TestRows) })
	return r
}

func (r *reads) note(split measures.Split) {
	if split == measures.ValidationRows && !r.validation.Load() {
		r.validation.Store(true)
	}
	if split == measures.TestRows && !r.test.Load() {
		r.test.Store(true)
	}
}

// Reads returns the held-out rows that have been read through the snapshot's views since it was last called.
func (s *Snapshot) Reads() (split measures.Split) {
	if s.reads.validation.Swap(false) {
		split = measures.ValidationRows
	}
	if s.reads.test.Swap(false) {
		split = measures.TestRows
	}
	return split
}

// admit reports whether rows are a split of the run's data, and notes that they are read. A hook may
// have them from the Config's own set, which is not observed.
func (s *Snapshot) admit(rows *data.Rows) bool {
	switch own, shown := s.Recorder.Data, s.reads.set; rows {
	case own.Train():
	case own.Validation(), shown.Validation():
		s.reads.note(measures.ValidationRows)
	case own.Test(), shown.Test():
		s.reads.note(measures.TestRows)
	default:
		if !own.IsAlsoTested(rows) {
			return false
		}
		s.reads.note(measures.TestRows)
	}
	return true
}
