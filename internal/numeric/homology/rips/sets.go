package rips

import (
	"math/bits"
	"slices"
)

// A word is part of a sparse set: the members 64·index + each set bit.
type word struct {
	index int
	bits  uint64
}

// take removes and returns the least member.
func (w *word) take() int {
	member := 64*w.index + bits.TrailingZeros64(w.bits)
	w.bits &= w.bits - 1
	return member
}

// meets tells whether a sparse set and a dense one share a member.
func meets(sparse []word, dense []uint64) bool {
	return slices.ContainsFunc(sparse, func(w word) bool { return w.bits&dense[w.index] != 0 })
}

// A summer adds sparse sets modulo 2.
type summer struct {
	dense   []uint64 // must span every set added
	touched []int    // includes the index of every non-zero word
}

func (s *summer) add(set ...word) {
	for _, w := range set {
		if s.dense[w.index] == 0 {
			s.touched = append(s.touched, w.index)
		}
		s.dense[w.index] ^= w.bits
	}
}

// drain returns the sum's non-zero words, in rising order, and starts afresh.
func (s *summer) drain() []word {
	slices.Sort(s.touched)
	s.touched = slices.DeleteFunc(slices.Compact(s.touched), func(i int) bool { return s.dense[i] == 0 })
	set := make([]word, len(s.touched))
	for k, i := range s.touched {
		set[k], s.dense[i] = word{i, s.dense[i]}, 0
	}
	s.touched = s.touched[:0]
	return set
}
