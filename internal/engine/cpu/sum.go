package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// sumBlock is the number of rows that are added up before they join the total. Summing in blocks keeps
// the rounding error of a long sum small.
const sumBlock = 128

// sum adds up the middle axis of a span. Rows are summed in two stages: first each block
// of sumBlock rows, and then the blocks.
func (c call[T]) sum(s ops.Span) func() {
	if s.Inner == 1 {
		return c.sumRuns(s.Outer, s.N)
	}
	if s.N <= sumBlock {
		return c.sumBlocks(c.out, s)
	}
	blocks := ops.Span{Outer: s.Outer, N: (s.N + sumBlock - 1) / sumBlock, Inner: s.Inner}
	sums := kernel.Aligned[T](blocks.Outer * blocks.N * blocks.Inner)
	return inOrder(c.sumBlocks(sums, s), addBlocks(c.out, sums, blocks))
}

// sumBlocks writes the sum of each block to sums. If there are enough blocks, the threads
// divide those, so that each reads the rows that it wrote. Otherwise they divide the columns.
func (c call[T]) sumBlocks(sums []T, s ops.Span) func() {
	blocks := (s.N + sumBlock - 1) / sumBlock
	add := func(first, end, left, right int) func() {
		return func() {
			for block := first; block < end; block++ {
				row := block % blocks * sumBlock
				terms := c.in[0][(block/blocks*s.N+row)*s.Inner+left:]
				addRows(sums[block*s.Inner:][left:right], rowsOf(terms, s.Inner), min(sumBlock, s.N-row))
			}
		}
	}
	all := s.Outer * blocks
	if all >= c.pool.Threads() {
		return c.split(all, 1, len(c.in[0]), func(_, from, to int) func() { return add(from, to, 0, s.Inner) })
	}
	return c.split(s.Inner, cacheLine, len(c.in[0]), func(_, from, to int) func() { return add(0, all, from, to) })
}

// addBlocks returns the step that adds up the blocks' sums, which have the span s.
func addBlocks[T kernel.Float](total, sums []T, s ops.Span) func() {
	return func() {
		for i := range s.Outer {
			addRows(total[i*s.Inner:][:s.Inner], rowsOf(sums[i*s.N*s.Inner:], s.Inner), s.N)
		}
	}
}

// addRows sets total to the sum of some rows, in order.
func addRows[T kernel.Float](total []T, terms kernel.Operand[T], rows int) {
	clear(total)
	mapRows(kernel.Add, 0, rows, len(total), rowsOf(total, 0), rowsOf(total, 0), terms)
}

// sumRuns sums each of so many runs of consecutive elements, in float64.
func (c call[T]) sumRuns(runs, length int) func() {
	return c.split(runs, cacheLine, len(c.in[0]), func(_, from, to int) func() {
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
