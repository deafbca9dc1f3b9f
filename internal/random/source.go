package random

import (
	"math"
	"math/bits"
)

// A Source reads the words of one step of a stream in order. Its pointer is a
// math/rand/v2 Source.
type Source struct {
	stream Stream
	step   uint64
	read   uint64
	block  [4]uint32
}

// At returns a source that starts at the first word of a step.
func (s Stream) At(step uint64) Source { return Source{stream: s, step: step} }

// Uint32 returns the next word.
func (s *Source) Uint32() uint32 {
	if s.read%4 == 0 {
		s.block = s.stream.Block(s.step, uint32(s.read/4))
	}
	word := s.block[s.read%4]
	s.read++
	return word
}

// Uint64 returns the next two words, the first as the low half.
func (s *Source) Uint64() uint64 {
	low := uint64(s.Uint32())
	return low | uint64(s.Uint32())<<32
}

// IntN returns ⌊n·Uint64/2⁶⁴⌋, uniform on [0, n) to within n/2⁶⁴.
func (s *Source) IntN(n int) int {
	high, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(high)
}

// Float64 returns a uniform draw from the open interval (0, 1).
func (s *Source) Float64() float64 {
	return (float64(s.Uint64()>>12) + 0.5) / (1 << 52)
}

// Normal returns a standard normal draw, by the Box-Muller transform. Unlike
// the other draws, its last bit may differ between platforms.
func (s *Source) Normal() float64 {
	radius := math.Sqrt(-2 * math.Log(s.Float64()))
	return radius * math.Cos(2*math.Pi*s.Float64())
}

// Perm returns a uniform permutation of 0 … n−1.
func (s *Source) Perm(n int) []int {
	order := make([]int, n)
	Permute(s, order)
	return order
}

// Permute fills order with a uniform permutation of 0 … len(order)−1, by the Fisher-Yates shuffle. For
// i = 0, 1, …, element i is swapped with element i + IntN(len(order) − i).
func Permute[I int | uint32](s *Source, order []I) {
	for i := range order {
		order[i] = I(i)
	}
	for i := range order {
		j := i + s.IntN(len(order)-i)
		order[i], order[j] = order[j], order[i]
	}
}
