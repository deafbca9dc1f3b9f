package cpu

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// scanBlock is the most elements that a scan advances at once, so that one time step's states are
// still in the L1 cache at the next.
const scanBlock = 2048

// scan divides the rows among threads, and takes each step for a block of rows at once:
// (re, im) ← Re λ·(re, im) + Im λ·(−im, re) + b.
func (c call[T]) scan(op ops.Scan) func() {
	n, stride := op.States, op.Steps*2*op.States
	block := max(1, scanBlock/(2*n))
	return c.split(op.Rows, 1, 4*len(c.out), func(_, from, to int) func() {
		along, across, rotated := kernel.Aligned[T](2*n), kernel.Aligned[T](2*n), kernel.Aligned[T](block*2*n)
		advance := func(rows int, next, last, drive []T) {
			x := rowsOf(next, stride)
			mapRows(kernel.Mul, 0, rows, n, rowsOf(rotated, 2*n), rowsOf(last[n:], stride), rowsOf(across, 0))
			mapRows(kernel.Mul, 0, rows, n, rowsOf(rotated[n:], 2*n), rowsOf(last, stride), rowsOf(across[n:], 0))
			mapRows(kernel.Mul, 0, rows, 2*n, x, rowsOf(last, stride), rowsOf(along, 0))
			mapRows(kernel.Add, 0, rows, 2*n, x, x, rowsOf(rotated, 2*n))
			mapRows(kernel.Add, 0, rows, 2*n, x, x, rowsOf(drive, stride))
		}
		return func() {
			for j, re := range c.in[1][:n] {
				im := c.in[1][n+j]
				if op.Adjoint {
					im = -im
				}
				along[j], along[n+j] = re, re
				across[j], across[n+j] = -im, im
			}
			for row := from; row < to; row += block {
				rows, last := min(block, to-row), row*stride+op.Step(0)*2*n
				mapRows(kernel.Copy, 0, rows, 2*n, rowsOf(c.out[last:], stride), rowsOf(c.in[0][last:], stride))
				for i := 1; i < op.Steps; i++ {
					next := row*stride + op.Step(i)*2*n
					advance(rows, c.out[next:], c.out[last:], c.in[0][next:])
					last = next
				}
			}
		}
	})
}
