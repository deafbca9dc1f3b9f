package plan

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
)

// A Scratch is a back end that, after each Rewind, hands out the same memory again, in the same order.
// Programs that are compiled alike, the largest first, then work in the memory of one. So its buffers
// need not start as zeros, and what one program leaves in them is lost when another runs.
type Scratch[T kernel.Float] struct {
	backend.Backend[T]
	buffers []backend.Buffer[T]
	next    int
}

// Floats implements backend.Backend.
func (s *Scratch[T]) Floats(n int) (backend.Buffer[T], error) {
	if s.next == len(s.buffers) {
		s.buffers = append(s.buffers, nil)
	}
	if held := s.buffers[s.next]; held == nil || held.Len() < n {
		buffer, err := s.Backend.Floats(n)
		if err != nil {
			return nil, err
		}
		s.buffers[s.next] = buffer
	}
	s.next++
	return s.buffers[s.next-1].Slice(0, n), nil
}

// Rewind begins the next program, and returns s.
func (s *Scratch[T]) Rewind() *Scratch[T] {
	s.next = 0
	return s
}
