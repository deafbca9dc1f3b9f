package plan

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// An allocator gives buffers to the nodes between the inputs and the outputs. It reuses
// a buffer as soon as the last operation that reads it has been placed.
type allocator[T kernel.Float] struct {
	device    backend.Backend[T]
	buffers   map[*ops.Node]backend.Buffer[T]
	temporary map[*ops.Node]bool          // whether a node's buffer is the allocator's own
	readers   map[*ops.Node]int           // how many reads of each node are still to be placed
	free      map[int][]backend.Buffer[T] // by length
	err       error
}

// allocate turns operations into instructions. buffers has those of the inputs and the outputs.
func allocate[T kernel.Float](device backend.Backend[T], buffers map[*ops.Node]backend.Buffer[T], operations []operation) ([]backend.Instruction[T], error) {
	a := allocator[T]{
		device: device, buffers: buffers,
		temporary: map[*ops.Node]bool{}, readers: map[*ops.Node]int{}, free: map[int][]backend.Buffer[T]{},
	}
	a.countReaders(operations)
	code := make([]backend.Instruction[T], len(operations))
	for i, s := range operations {
		if s.links == nil {
			code[i] = a.place(s)
		} else {
			code[i] = a.placeChain(s.links)
		}
	}
	return code, a.err
}

func (a *allocator[T]) countReaders(operations []operation) {
	for _, s := range operations {
		for _, in := range s.in {
			a.readers[in]++
		}
		a.countReaders(s.links)
	}
}

// place gives an operation its buffers. Only an elementwise op may write over an input, so for any
// other the inputs are released after the outputs have been placed.
func (a *allocator[T]) place(s operation) backend.Instruction[T] {
	instruction := backend.Instruction[T]{Op: s.op}
	for _, in := range s.in {
		instruction.In = append(instruction.In, a.buffers[in])
	}
	if elementwise(s.op) {
		a.release(s.in)
	} else {
		defer a.release(s.in)
	}
	for _, out := range s.out {
		if a.buffers[out] == nil {
			a.buffers[out] = a.take(size(out))
			a.temporary[out] = true
		}
		instruction.Out = append(instruction.Out, a.buffers[out])
	}
	return instruction
}

// placeChain lets a link reuse the buffers of earlier links, which is safe as equal buffers are cut
// into equal slabs. But a broadcast input is read again for every slab, so it is kept to the end.
func (a *allocator[T]) placeChain(links []operation) (instruction backend.Instruction[T]) {
	var op backend.Chain
	var kept []*ops.Node
	for _, link := range links {
		for _, in := range link.in {
			if link.broadcasts(in) {
				a.readers[in]++
				kept = append(kept, in)
			}
		}
		placed := a.place(link)
		op.Links = append(op.Links, backend.Link{Op: link.op, Inputs: len(link.in)})
		instruction.In = append(instruction.In, placed.In...)
		instruction.Out = append(instruction.Out, placed.Out...)
	}
	a.release(kept)
	instruction.Op = op
	return instruction
}

// take returns the buffer of a length that was freed last, as that is the likeliest to be in
// the cache, or else a new one. After a failure it allocates no more.
func (a *allocator[T]) take(length int) (buffer backend.Buffer[T]) {
	if free := a.free[length]; len(free) > 0 {
		a.free[length] = free[:len(free)-1]
		return free[len(free)-1]
	}
	if a.err == nil {
		buffer, a.err = a.device.Floats(length)
	}
	return buffer
}

// release counts one read of each node, and frees the buffers that will not be read again.
func (a *allocator[T]) release(nodes []*ops.Node) {
	for _, n := range nodes {
		a.readers[n]--
		if a.readers[n] == 0 && a.temporary[n] {
			a.free[size(n)] = append(a.free[size(n)], a.buffers[n])
		}
	}
}
