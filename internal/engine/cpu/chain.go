package cpu

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

const (
	slabSize       = 1 << 14      // elements of each tensor; a few slabs fit in a core's cache
	maxKept        = 4 * slabSize // the largest slab that is kept in a place of its own
	partsPerThread = 4            // the fewest that keep the threads about equally busy
)

// chain runs the links of a backend.Chain a slab of rows at a time, which changes no bit.
// Links that share slabs must all divide into the same number of equal parts. So the chain
// is broken wherever that would leave too few parts for the threads.
func (c call[T]) chain(links []backend.Instruction[T], about []backend.Link) func() {
	var steps []func()
	totals := postponeTotals(links)
	for len(links) > 0 {
		n, parts := 1, partsOf(links[0])
		for ; n < len(links) && gcd(parts, partsOf(links[n])) >= partsPerThread*c.pool.Threads(); n++ {
			parts = gcd(parts, partsOf(links[n]))
		}
		if n == 1 {
			steps = append(steps, c.compile(links[0], c.failure))
		} else {
			steps = append(steps, c.inSlabs(links[:n], about[:n], parts))
		}
		links, about = links[n:], about[n:]
	}
	return inOrder(append(steps, totals...)...)
}

// postponeTotals replaces each long sum by its first stage, whose blocks are independent.
// It returns the second stages.
func postponeTotals[T kernel.Float](links []backend.Instruction[T]) (totals []func()) {
	for i, link := range links {
		if s, ok := link.Op.(ops.Sum); ok && s.N > sumBlock && s.N%sumBlock == 0 {
			blocks := s.N / sumBlock
			sums := buffer[T](kernel.Aligned[T](blocks * s.Inner))
			links[i] = backend.Apply(ops.Sum{Span: ops.Span{Outer: blocks, N: sumBlock, Inner: s.Inner}}, sums, link.In...)
			totals = append(totals, addBlocks(link.Out[0].(buffer[T]), sums, ops.Span{Outer: 1, N: blocks, Inner: s.Inner}))
		}
	}
	return totals
}

// inSlabs gives each thread a range of the parts, through which it goes one slab at a time.
func (c call[T]) inSlabs(links []backend.Instruction[T], about []backend.Link, parts int) func() {
	size := max(links[0].In[0].Len(), links[0].Out[0].Len())
	height := max(1, slabSize/max(1, size/parts))
	return c.split(parts, 1, size, func(thread, first, end int) func() {
		oneThread := New[T](1)
		var steps []func()
		for from := first; from < end; from += height {
			slabs := make([]backend.Instruction[T], len(links))
			for i, link := range links {
				slabs[i] = slab(link, from, min(from+height, end), parts)
			}
			c.keepInCache(slabs, about, thread)
			for _, link := range slabs {
				steps = append(steps, oneThread.compile(link, c.failure))
			}
		}
		return inOrder(steps...)
	})
}

// keepInCache moves the outputs that only these links read to places of the thread's own. Every slab
// uses the same places, so those values never go to memory.
func (c call[T]) keepInCache(slabs []backend.Instruction[T], about []backend.Link, thread int) {
	var busyUntil []int // for each place, the last link that reads it
	for i, link := range slabs {
		out, last := link.Out[0].(buffer[T]), i+about[i].Lasts
		if last == i || last >= len(slabs) || len(out) > maxKept {
			continue
		}
		k := slices.IndexFunc(busyUntil, func(until int) bool { return until < i })
		if k < 0 {
			k, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		if busyUntil[k] = last; k == len(c.slabs[thread]) {
			c.slabs[thread] = append(c.slabs[thread], kernel.Aligned[T](maxKept))
		}
		link.Out[0] = c.slabs[thread][k][:len(out)]
		for _, reader := range slabs[i+1 : last+1] {
			for j, in := range reader.In {
				if &in.(buffer[T])[0] == &out[0] {
					reader.In[j] = link.Out[0]
				}
			}
		}
	}
}

// slab returns the instruction for parts from … to−1 of a link that is divided into equal parts.
func slab[T kernel.Float](link backend.Instruction[T], from, to, parts int) backend.Instruction[T] {
	slice := func(b backend.Buffer[T]) backend.Buffer[T] { return b.Slice(b.Len()/parts*from, b.Len()/parts*to) }
	inputs := slices.Clone(link.In)
	for i, in := range inputs {
		if !backend.Broadcasts(link.Op, in.Len(), link.Out[0].Len()) {
			inputs[i] = slice(in)
		}
	}
	rows, withRows := leadingAxis(link)
	return backend.Apply(withRows(rows/parts*(to-from)), slice(link.Out[0]), inputs...)
}

// partsOf returns the most equal, independent parts into which a link can be divided.
func partsOf[T kernel.Float](link backend.Instruction[T]) int {
	rows, _ := leadingAxis(link)
	return rows
}

// leadingAxis returns a link's number of independent rows, and a function that gives its op
// for another number. An op that is not listed has one row, and so is never divided.
func leadingAxis[T kernel.Float](link backend.Instruction[T]) (rows int, withRows func(int) any) {
	same := func(int) any { return link.Op }
	switch op := link.Op.(type) {
	case ops.Unary, ops.Binary, ops.Gate, ops.ReLUOp:
		length, last := link.Out[0].Len(), link.In[len(link.In)-1].Len()
		if last < length {
			return length / last, same
		}
		return length, same
	case ops.NormaliseOp, backend.FusedNormalise:
		return link.Out[0].Len() / link.In[1].Len(), same
	case ops.SoftmaxOp:
		return link.Out[0].Len() / op.Cols, same
	case ops.SoftmaxGrad:
		return link.Out[0].Len() / op.Cols, same
	case ops.BatchMatMulOp:
		return resizable(&op, &op.Count)
	case ops.Swap:
		return resizable(&op, &op.Outer)
	case ops.Repeat:
		return resizable(&op, &op.N)
	case ops.Sum:
		return resizable(&op, &op.Outer)
	case ops.SliceOp:
		return resizable(&op, &op.Outer)
	case ops.Pad:
		return resizable(&op, &op.Outer)
	case ops.PoolMax:
		return resizable(&op, &op.N)
	case ops.PoolIndex:
		return resizable(&op, &op.N)
	case ops.PoolGather:
		return resizable(&op, &op.N)
	case ops.PoolScatter:
		return resizable(&op, &op.N)
	case ops.PoolSum:
		return resizable(&op, &op.N)
	case ops.PoolBroadcast:
		return resizable(&op, &op.N)
	}
	return 1, same
}

// resizable is leadingAxis for an op that holds its number of rows in a field.
func resizable[Op any](op *Op, rows *int) (int, func(int) any) {
	return *rows, func(n int) any {
		*rows = n
		return *op
	}
}

func gcd(a, b int) int {
	for b > 0 {
		a, b = b, a%b
	}
	return a
}
