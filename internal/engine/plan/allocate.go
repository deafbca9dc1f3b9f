package plan

import (
	"cmp"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// allocate turns operations into instructions. buffers has those of the inputs and the outputs.
// All other nodes lie in one new buffer, the arena, and share its memory if they are not needed at the same time.
func allocate[T kernel.Float](device backend.Backend[T], buffers map[*ops.Node]backend.Buffer[T], operations []operation) ([]backend.Instruction[T], error) {
	a := allocator{
		bound:   func(n *ops.Node) bool { return buffers[n] != nil },
		readers: map[*ops.Node]int{}, spans: map[*ops.Node]span{}, lasts: map[*ops.Node]int{},
	}
	a.countReaders(operations)
	for _, s := range operations {
		if s.links == nil {
			a.place(s)
		} else {
			a.placeChain(s.links)
		}
		a.freeReleased()
	}
	arena, err := device.Floats(a.length)
	if err != nil {
		return nil, err
	}
	for n, s := range a.spans {
		buffers[n] = arena.Slice(s.from, s.to)
	}
	code := make([]backend.Instruction[T], len(operations))
	for i, s := range operations {
		code[i] = instructionOf(s, buffers, a.lasts)
	}
	return code, nil
}

func instructionOf[T kernel.Float](s operation, buffers map[*ops.Node]backend.Buffer[T], lasts map[*ops.Node]int) backend.Instruction[T] {
	if s.links != nil {
		var op backend.Chain
		for _, link := range s.links {
			op.Links = append(op.Links, backend.Link{Op: link.op, Inputs: len(link.in), Lasts: lasts[link.out[0]]})
			s.in = append(s.in, link.in...)
			s.out = append(s.out, link.out...)
		}
		s.op = op
	}
	instruction := backend.Instruction[T]{Op: s.op}
	for _, n := range s.in {
		instruction.In = append(instruction.In, buffers[n])
	}
	for _, n := range s.out {
		instruction.Out = append(instruction.Out, buffers[n])
	}
	return instruction
}

// A span is elements from … to−1 of the arena.
type span struct{ from, to int }

// alignment is the multiple of elements at which a span begins. It gives 256 bytes, as a GPU's own allocator does.
const alignment = 64

// An allocator chooses the spans of nodes, going through the operations in order. A span is free
// again once the last operation that reads it has been placed.
type allocator struct {
	bound   func(*ops.Node) bool // whether a node has a buffer of its own
	readers map[*ops.Node]int    // how many reads of each node are still to be placed
	spans   map[*ops.Node]span
	length  int               // of the arena
	lasts   map[*ops.Node]int // the Lasts of a backend.Link

	used []span // in rising order
	// released are the used spans that the instruction being placed reads for the last time. That
	// instruction may take one over whole, but values that overlap in part would overwrite each other.
	released []span
}

func (a *allocator) countReaders(operations []operation) {
	for _, s := range operations {
		for _, in := range s.in {
			a.readers[in]++
		}
		a.countReaders(s.links)
	}
}

// place gives an operation's outputs their spans. Only an op that works element by element may write over
// an input, so for any other the inputs are released after the outputs have been placed.
func (a *allocator) place(s operation) {
	if _, sums := s.op.(backend.FusedCentredSums); sums || elementwise(s.op) {
		a.release(s.in)
	} else {
		defer a.release(s.in)
	}
	for _, out := range s.out {
		if !a.bound(out) {
			a.spans[out] = a.take(size(out))
		}
	}
}

// placeChain lets a link take over the spans of earlier links, which is safe as equal buffers are cut
// into equal slabs. But a broadcast input is read again for every slab, so it is kept to the end.
func (a *allocator) placeChain(links []operation) {
	var kept []*ops.Node
	for i, link := range links {
		for _, in := range link.in {
			if link.broadcasts(in) {
				a.readers[in]++
				kept = append(kept, in)
			}
		}
		a.place(link)
		for j, earlier := range links[:i] {
			if out := earlier.out[0]; link.reads(earlier) && a.readers[out] == 0 && !a.bound(out) {
				a.lasts[out] = i - j
			}
		}
	}
	a.release(kept)
}

// take returns the span of this length that was released last, as that is in the cache. If
// there is none, it takes the smallest gap that is long enough, or else the arena's end.
func (a *allocator) take(length int) span {
	for i, s := range slices.Backward(a.released) {
		if s.to-s.from == length {
			a.released = slices.Delete(a.released, i, i+1)
			return s
		}
	}
	var gaps []span
	end := 0
	for _, s := range a.used {
		if s.from-end >= length {
			gaps = append(gaps, span{end, s.from})
		}
		end = (s.to + alignment - 1) / alignment * alignment
	}
	from := end
	if len(gaps) > 0 {
		from = slices.MinFunc(gaps, func(g, h span) int { return cmp.Compare(g.to-g.from, h.to-h.from) }).from
	}
	taken := span{from, from + length}
	a.used = slices.Insert(a.used, a.indexOf(taken), taken)
	a.length = max(a.length, taken.to)
	return taken
}

// indexOf returns where a span is among those in use, or where it would go.
func (a *allocator) indexOf(s span) int {
	i, _ := slices.BinarySearchFunc(a.used, s, func(g, h span) int { return cmp.Or(g.from-h.from, g.to-h.to) })
	return i
}

// release counts one read of each node, and notes the spans that will not be read again. The
// first node comes last, so an op writes over its first input if it can.
func (a *allocator) release(nodes []*ops.Node) {
	for _, n := range slices.Backward(nodes) {
		a.readers[n]--
		if a.readers[n] == 0 && !a.bound(n) {
			a.released = append(a.released, a.spans[n])
		}
	}
}

// freeReleased ends an instruction.
func (a *allocator) freeReleased() {
	for _, s := range a.released {
		i := a.indexOf(s)
		a.used = slices.Delete(a.used, i, i+1)
	}
	a.released = a.released[:0]
}
