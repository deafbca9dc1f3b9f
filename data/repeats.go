package data

import "hash/maphash"

// Repeats returns how many of a table's test rows equal a training row, target included.
// Other sources are not searched, and give 0.
func (s *Set) Repeats() int { return s.repeats }

func (s *Set) noteRepeats() {
	if s.corpus.schema == nil {
		return
	}
	tested := make(map[uint64]int, s.test.Len())
	seed := maphash.MakeSeed()
	s.test.fingerprints(seed, func(f uint64) { tested[f]++ })
	s.train.fingerprints(seed, func(f uint64) {
		s.repeats += tested[f]
		delete(tested, f)
	})
	if s.repeats > 0 {
		s.notef("Equal to a training row, target included: %d of the %s. If the table repeats records, the gap comes out too small.",
			s.repeats, counted(s.test.Len(), "test row"))
	}
}

// fingerprints visits a hash of each row's raw inputs and true target.
func (r *Rows) fingerprints(seed maphash.Seed, visit func(uint64)) {
	var row []byte
	for i := range r.Len() {
		row = r.inputs.appendRow(row[:0], i)
		if r.labels == nil {
			row = appendBits(row, r.targets[i])
		} else {
			row = appendBits(row, []float64{float64(r.cleanLabels[i])})
		}
		visit(maphash.Bytes(seed, row))
	}
}
