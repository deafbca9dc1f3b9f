// Package random gives counter-based random streams. A draw is a pure function
// of seed, purpose, step and position, so it is the same on every platform, for
// any number of threads, and after a resume.
package random

import "math/bits"

// The multipliers and key increments of Philox4x32 (Salmon et al. 2011).
const (
	mulA, mulB   = 0xD2511F53, 0xCD9E8D57
	bumpA, bumpB = 0x9E3779B9, 0xBB67AE85
)

// philox returns the ten-round Philox4x32 block of a counter.
func philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for range 10 {
		hiA, loA := bits.Mul32(mulA, c0)
		hiB, loB := bits.Mul32(mulB, c2)
		c0, c1, c2, c3 = hiB^c1^k0, loB, hiA^c3^k1, loA
		k0, k1 = k0+bumpA, k1+bumpB
	}
	return [4]uint32{c0, c1, c2, c3}
}

// RoundKeys returns the pair of keys of each round, for a vectorised Philox.
func RoundKeys(key [2]uint32) (keys [20]uint32) {
	for round := range uint32(10) {
		keys[2*round], keys[2*round+1] = key[0]+round*bumpA, key[1]+round*bumpB
	}
	return keys
}

// A Stream is the family of draws that one seed gives for one purpose.
type Stream struct {
	Key     [2]uint32 // the seed's low and high halves
	Purpose uint32    // FNV-1a of the purpose's name
}

// New returns the stream of a seed and a purpose, such as "shuffle".
func New(seed uint64, purpose string) Stream {
	hash := uint32(2166136261)
	for i := range len(purpose) {
		hash = (hash ^ uint32(purpose[i])) * 16777619
	}
	return Stream{Key: [2]uint32{uint32(seed), uint32(seed >> 32)}, Purpose: hash}
}

// Counter returns the Philox counter of a step's block. Word i of the step is
// word i%4 of block i/4.
func (s Stream) Counter(step uint64, block uint32) [4]uint32 {
	return [4]uint32{block, s.Purpose, uint32(step), uint32(step >> 32)}
}

// Block returns four consecutive words of a step.
func (s Stream) Block(step uint64, block uint32) [4]uint32 {
	return philox(s.Counter(step, block), s.Key)
}
