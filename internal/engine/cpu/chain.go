package cpu

import (
	"slices"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// Elementwise ops, pooling and sums of large tensors wait for memory. A chain of them is
// therefore run a slab of rows at a time, so that each finds its inputs in the cache.
// That changes no bit.

// In elements: the least tensor that is worth a chain, and the size of a slab.
const (
	leastChained = 1 << 17
	slabSize     = 1 << 14
)

type chain[T kernel.Float] struct {
	links, after []backend.Instruction[T] // after has the small ops that were met between links
	rows         int                      // every link can be cut into this many parts
}

// chainAt returns the longest chain that the code begins with. It leaves at least leastRows parts.
func chainAt[T kernel.Float](code []backend.Instruction[T], leastRows int) (c chain[T]) {
	for _, next := range code {
		rows := rowsIn(next)
		_, isTotal := next.Op.(addBlocks)
		switch small := largest(next) < leastChained; {
		case len(c.links) > 0 && (isTotal || small && rows > 0):
			c.after = append(c.after, next)
		case small || rows == 0 || gcd(c.rows, rows) < leastRows || !c.admits(next):
			return c
		default:
			c.links, c.rows = append(c.links, next), gcd(c.rows, rows)
		}
	}
	return c
}

// admits reports whether an instruction may overtake those put off, and later slabs of the links.
func (c *chain[T]) admits(next backend.Instruction[T]) bool {
	for i, earlier := range slices.Concat(c.links, c.after) {
		for _, a := range operandsOf(earlier) {
			for _, b := range operandsOf(next) {
				inStep := i < len(c.links) && a.cut && b.cut && a.from == b.from && a.to == b.to
				if (a.written || b.written) && a.from < b.to && b.from < a.to && !inStep {
					return false
				}
			}
		}
	}
	return true
}

// An operand is the memory of a buffer, and how an instruction uses it.
type operand struct {
	from, to     uintptr
	cut, written bool
}

func operandsOf[T kernel.Float](in backend.Instruction[T]) (all []operand) {
	for i, b := range append(slices.Clone(in.In), in.Out) {
		x := b.(buffer[T])
		from := uintptr(unsafe.Pointer(unsafe.SliceData(x)))
		all = append(all, operand{from, from + uintptr(len(x))*unsafe.Sizeof(x[0]), !repeated(in, i), i == len(in.In)})
	}
	return all
}

// repeated reports whether every row of the result reads all of input i.
func repeated[T kernel.Float](in backend.Instruction[T], i int) bool {
	switch in.Op.(type) {
	case ops.Binary, ops.Repeat:
		return i < len(in.In) && in.In[i].Len() < in.Out.Len()
	}
	return false
}

// rowsIn returns the number of equal, independent parts that an instruction has, or 0 if it is no link.
func rowsIn[T kernel.Float](in backend.Instruction[T]) int {
	switch op := in.Op.(type) {
	case ops.Unary, ops.Binary, ops.Gate, ops.ReLUOp:
		if last := len(in.In) - 1; repeated(in, last) {
			return in.Out.Len() / in.In[last].Len()
		}
		return in.Out.Len()
	case ops.Repeat:
		if op.Outer == 1 {
			return op.N
		}
	case sumBlocks:
		if op.Outer == 1 && op.N%sumBlock == 0 {
			return op.N / sumBlock
		}
	case ops.PoolMax:
		return op.N
	case ops.PoolIndex:
		return op.N
	case ops.PoolSpread:
		return op.N
	}
	return 0
}

// slab returns parts from … to−1 of a link that is cut into some parts.
func slab[T kernel.Float](link backend.Instruction[T], from, to, parts int) backend.Instruction[T] {
	cut := func(b backend.Buffer[T]) backend.Buffer[T] { return b.Slice(b.Len()/parts*from, b.Len()/parts*to) }
	s := backend.Instruction[T]{Op: link.Op, In: slices.Clone(link.In), Out: cut(link.Out)}
	for i, in := range s.In {
		if !repeated(link, i) {
			s.In[i] = cut(in)
		}
	}
	shorten := func(n *int) { *n = *n / parts * (to - from) }
	switch op := link.Op.(type) {
	case ops.Repeat:
		shorten(&op.N)
		s.Op = op
	case sumBlocks:
		shorten(&op.N)
		s.Op = op
	case ops.PoolMax:
		shorten(&op.N)
		s.Op = op
	case ops.PoolIndex:
		shorten(&op.N)
		s.Op = op
	case ops.PoolSpread:
		shorten(&op.N)
		s.Op = op
	}
	return s
}

// runChain returns the step that runs a chain's links.
func (b *Backend[T]) runChain(c chain[T]) func() {
	size := largest(c.links[0])
	height := max(1, slabSize/max(1, size/c.rows))
	return b.spread(c.rows, 1, size, func(_, first, end int) func() {
		alone := New[T](1)
		var steps []func()
		for from := first; from < end; from += height {
			for _, link := range c.links {
				steps = append(steps, alone.step(slab(link, from, min(from+height, end), c.rows), nil))
			}
		}
		return func() {
			for _, step := range steps {
				step()
			}
		}
	})
}

func largest[T kernel.Float](in backend.Instruction[T]) int {
	size := in.Out.Len()
	for _, b := range in.In {
		size = max(size, b.Len())
	}
	return size
}

func gcd(a, b int) int {
	for b > 0 {
		a, b = b, a%b
	}
	return a
}
