package cpu

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// sumBlock is the number of rows added up before they join the total, which
// keeps the rounding error of a long sum small.
const sumBlock = 128

// A sum over rows is done by two ops: one adds up each block, and one the blocks.
type (
	sumBlocks ops.Span
	addBlocks ops.Span
)

// splitSums leaves only those sums that are over neighbours.
func splitSums[T kernel.Float](code []backend.Instruction[T]) (split []backend.Instruction[T]) {
	for _, in := range code {
		if s, ok := in.Op.(ops.Sum); ok && s.Inner > 1 {
			in.Op = sumBlocks(s.Span)
			if s.N = (s.N + sumBlock - 1) / sumBlock; s.N > 1 {
				sums := buffer[T](kernel.Aligned[T](s.Outer * s.N * s.Inner))
				split = append(split, backend.Instruction[T]{Op: in.Op, In: in.In, Out: sums})
				in.Op, in.In = addBlocks(s.Span), []backend.Buffer[T]{sums}
			}
		}
		split = append(split, in)
	}
	return split
}

// sumBlocks has threads share the blocks if there are many, so that each reads the rows that it wrote.
func (c call[T]) sumBlocks(s ops.Span) func() {
	blocks := (s.N + sumBlock - 1) / sumBlock
	add := func(first, end, left, right int) func() {
		return func() {
			for block := first; block < end; block++ {
				row := block % blocks * sumBlock
				terms := c.in[0][(block/blocks*s.N+row)*s.Inner+left:]
				addRows(c.out[block*s.Inner:][left:right], rowsOf(terms, s.Inner), min(sumBlock, s.N-row))
			}
		}
	}
	all := s.Outer * blocks
	if all >= c.pool.Threads() {
		return c.spread(all, 1, len(c.in[0]), func(_, from, to int) func() { return add(from, to, 0, s.Inner) })
	}
	return c.spread(s.Inner, cacheLine, len(c.in[0]), func(_, from, to int) func() { return add(0, all, from, to) })
}

func (c call[T]) addBlocks(s ops.Span) func() {
	return func() {
		for i := range s.Outer {
			addRows(c.out[i*s.Inner:][:s.Inner], rowsOf(c.in[0][i*s.N*s.Inner:], s.Inner), s.N)
		}
	}
}

// addRows sets total to the sum of some rows, in order.
func addRows[T kernel.Float](total []T, terms kernel.Operand[T], rows int) {
	clear(total)
	mapRows(kernel.Add, 0, rows, len(total), rowsOf(total, 0), rowsOf(total, 0), terms)
}

// sumRuns adds up runs of neighbours, in float64.
func (c call[T]) sumRuns(runs, length int) func() {
	return c.spread(runs, cacheLine, len(c.in[0]), func(_, from, to int) func() {
		return func() {
			for i := from; i < to; i++ {
				sum := 0.0
				for _, x := range c.in[0][i*length:][:length] {
					sum += float64(x)
				}
				c.out[i] = T(sum)
			}
		}
	})
}
