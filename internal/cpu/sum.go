package cpu

import (
	"github.com/gengap/gengap/internal/kernel"
	"github.com/gengap/gengap/internal/ops"
)

// sumBlock is the number of rows added up before they join the total, which
// keeps the rounding error of a long sum small.
const sumBlock = 128

// sum has threads share the blocks if there are many, so that each reads the rows that it wrote.
func (c call[T]) sum(s ops.Span) func() {
	if s.Inner == 1 {
		return c.sumRuns(s.Outer, s.N)
	}
	blocks := (s.N + sumBlock - 1) / sumBlock
	sums := c.out
	if blocks > 1 {
		sums = kernel.Aligned[T](s.Outer * blocks * s.Inner)
	}
	addBlocks := func(first, end, left, right int) func() {
		return func() {
			for block := first; block < end; block++ {
				row := block % blocks * sumBlock
				terms := c.in[0][(block/blocks*s.N+row)*s.Inner+left:]
				addRows(sums[block*s.Inner:][left:right], rowsOf(terms, s.Inner), min(sumBlock, s.N-row))
			}
		}
	}
	var addAll func()
	if all := s.Outer * blocks; all >= c.pool.Threads() {
		addAll = c.spread(all, 1, len(c.in[0]), func(_, from, to int) func() { return addBlocks(from, to, 0, s.Inner) })
	} else {
		addAll = c.spread(s.Inner, cacheLine, len(c.in[0]), func(_, from, to int) func() { return addBlocks(0, all, from, to) })
	}
	if blocks == 1 {
		return addAll
	}
	return func() {
		addAll()
		for i := range s.Outer {
			addRows(c.out[i*s.Inner:][:s.Inner], rowsOf(sums[i*blocks*s.Inner:], s.Inner), blocks)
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
