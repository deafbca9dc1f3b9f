package cpu

import (
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// cacheLine is the number of float32 elements in a cache line. Work is divided at multiples of it,
// since threads that write to one line slow each other down.
const cacheLine = 16

// rowsOf returns an operand whose rows begin stride apart.
func rowsOf[T kernel.Float](data []T, stride int) kernel.Operand[T] {
	return kernel.Operand[T]{Data: data, Stride: stride}
}

// mapRows applies a function with one constant to a block; x[0] is the result.
func mapRows[T kernel.Float](f kernel.Func, k T, rows, cols int, x ...kernel.Operand[T]) {
	block := kernel.Block[T]{Rows: rows, Cols: cols, K: [8]T{k}}
	copy(block.X[:], x)
	kernel.Map(f, &block)
}

// elementwise applies a function to its operands. The last operand is broadcast if it is shorter than
// the result.
func (c call[T]) elementwise(f kernel.Func, k [8]T, operands ...[]T) func() {
	operands = append([][]T{c.out}, operands...)
	if err := f.Check(len(operands)); err != nil {
		return c.fail(err)
	}
	cols := len(operands[len(operands)-1])
	if cols == len(c.out) {
		return c.split(cols, cacheLine, cols, func(_, from, to int) func() {
			block := flatBlock(operands, from, to)
			block.K = k
			return func() { kernel.Map(f, block) }
		})
	}
	w := widen(cols)
	return c.split(len(c.out), w.cols(), len(c.out), func(_, from, to int) func() {
		repeated := repeater[T]{wideRows: w}
		row := rowsOf(repeated.add(operands[2]), 0)
		var blocks []*kernel.Block[T]
		for _, p := range w.cut(from, to) {
			blocks = append(blocks, &kernel.Block[T]{Rows: p.rows, Cols: p.cols, K: k, X: [4]kernel.Operand[T]{
				rowsOf(c.out[p.from:], p.cols), rowsOf(operands[1][p.from:], p.cols), row,
			}})
		}
		return func() {
			repeated.refresh()
			for _, block := range blocks {
				kernel.Map(f, block)
			}
		}
	})
}

// flatBlock returns elements from … to−1 of the operands as a block of one row.
func flatBlock[T kernel.Float](operands [][]T, from, to int) *kernel.Block[T] {
	block := &kernel.Block[T]{Rows: 1, Cols: to - from}
	for i, x := range operands {
		block.X[i].Data = x[from:to]
	}
	return block
}

func (c call[T]) repeat(s ops.Span) func() {
	if s.Inner == 1 {
		return func() {
			for i, x := range c.in[0] {
				row := c.out[i*s.N:][:s.N]
				for j := range row {
					row[j] = x
				}
			}
		}
	}
	return c.split(s.Outer*s.N, 1, len(c.out), func(_, from, to int) func() {
		return func() {
			for i := from / s.N; i*s.N < to; i++ {
				first, end := max(from, i*s.N), min(to, (i+1)*s.N)
				mapRows(kernel.Copy, 0, end-first, s.Inner, rowsOf(c.out[first*s.Inner:], s.Inner), rowsOf(c.in[0][i*s.Inner:], 0))
			}
		}
	})
}

func (c call[T]) slice(op ops.SliceOp) func() {
	return c.split(op.Outer, 1, len(c.out), func(_, from, to int) func() {
		part, whole := sliceRows(op, from, c.out, c.in[0])
		return func() { mapRows(kernel.Copy, 0, to-from, part.Stride, part, whole) }
	})
}

func (c call[T]) pad(op ops.Pad) func() {
	return c.split(op.Outer, 1, len(c.out), func(_, from, to int) func() {
		part, whole := sliceRows(ops.SliceOp(op), from, c.in[0], c.out)
		return func() {
			clear(c.out[from*whole.Stride : to*whole.Stride])
			mapRows(kernel.Copy, 0, to-from, part.Stride, whole, part)
		}
	})
}

// sliceRows returns a slice's rows from the first on: on their own, and within the whole tensor.
func sliceRows[T kernel.Float](op ops.SliceOp, first int, part, whole []T) (_, _ kernel.Operand[T]) {
	return rowsOf(part[first*op.Len*op.Inner:], op.Len*op.Inner), rowsOf(whole[(first*op.N+op.From)*op.Inner:], op.N*op.Inner)
}

func (c call[T]) logSoftmax(cols int) func() {
	return c.split(len(c.out)/cols, cacheLine, 24*len(c.out), func(_, from, to int) func() {
		tops, exps := make([]int, to-from), kernel.Aligned[T]((to-from)*cols)
		return func() { logSoftmax(c.out[from*cols:to*cols], c.in[0][from*cols:], tops, exps) }
	})
}

// logSoftmax computes x − max x − ln(1 + Σ exp(xⱼ − max x)), where the sum leaves out the largest
// element. Taking the logarithm with Log1p keeps the relative precision of a small loss. tops and exps
// are scratch, with room for each row and each element.
func logSoftmax[T kernel.Float](out, in []T, tops []int, exps []T) {
	cols := len(out) / len(tops)
	for i := range tops {
		row, top := in[i*cols:][:cols], 0
		for j, x := range row {
			if x > row[top] {
				top = j
			}
		}
		for j, x := range row {
			out[i*cols+j] = x - row[top]
		}
		tops[i] = i*cols + top
	}
	mapRows(kernel.Exp, 0, 1, len(exps), rowsOf(exps, 0), rowsOf(out, 0))
	for i, top := range tops {
		exps[top] = out[top] // 0, or NaN if the top is not finite
		others := 0.0
		for _, e := range exps[i*cols:][:cols] {
			others += float64(e)
		}
		logSum := T(math.Log1p(others))
		for j := range cols {
			out[i*cols+j] -= logSum
		}
	}
}
