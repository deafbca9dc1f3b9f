package cpu

import (
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// This file has the ops of transformers.

// rowsAtOnce is about how many elements of each tensor byRows takes together, within the cache.
const rowsAtOnce = 1 << 12

// byRows runs a method of kernel.Rows on a few rows at a time. Its operands are the output, and the first and the last input.
func (c call[T]) byRows(cols int, run func(r *kernel.Rows[T], out, first, last []T)) func() {
	height, first, last := max(1, rowsAtOnce/cols), c.in[0], c.in[len(c.in)-1]
	return c.split(len(c.out)/cols, 1, 4*len(c.out), func(thread, from, to int) func() {
		r := c.rowsFor(thread, height, cols)
		return func() {
			for top := from; top < to; top += height {
				i, j := top*cols, min(top+height, to)*cols
				run(r, c.out[i:j], first[i:j], last[i:j])
			}
		}
	})
}

// rowsFor returns the working memory that a thread's instructions share for rows of one width.
func (b *Backend[T]) rowsFor(thread, height, cols int) *kernel.Rows[T] {
	key := [2]int{thread, cols}
	if b.rows == nil {
		b.rows = map[[2]int]*kernel.Rows[T]{}
	}
	if b.rows[key] == nil {
		b.rows[key] = kernel.NewRows[T](height, cols)
	}
	return b.rows[key]
}

func (c call[T]) softmax(op ops.SoftmaxOp) func() {
	return c.byRows(op.Cols, func(r *kernel.Rows[T], y, x, _ []T) { r.Softmax(y, x, T(op.Scale)) })
}

func (c call[T]) softmaxGrad(op ops.SoftmaxGrad) func() {
	return c.byRows(op.Cols, func(r *kernel.Rows[T], out, g, y []T) { r.SoftmaxGrad(out, g, y, T(op.Scale)) })
}

func (c call[T]) standardise(op ops.StandardiseOp) func() {
	return c.byRows(op.Cols, func(r *kernel.Rows[T], y, x, _ []T) { r.Standardise(y, x, T(op.Epsilon)) })
}

func (c call[T]) standardiseGrad(op ops.StandardiseGrad) func() {
	return c.byRows(op.Cols, func(r *kernel.Rows[T], out, g, x []T) { r.StandardiseGrad(out, g, x, T(op.Epsilon)) })
}

// batchMatMul gives each thread whole products.
func (c call[T]) batchMatMul(op ops.BatchMatMulOp) func() {
	e := op.Each
	return c.split(op.Count, 1, op.Count*e.M*e.N*e.K/multiplyAddsPerWork, func(thread, from, to int) func() {
		a, b := ops.Factors(e, c.in[0], c.in[1])
		p := &kernel.Product[T]{C: kernel.RowMajor(c.out, e.M, e.N), A: a.Gathered(), B: b}
		return func() {
			for i := from; i < to; i++ {
				p.C.Data, p.A.Data, p.B.Data = c.out[i*e.M*e.N:], c.in[0][i*e.M*e.K:], c.in[1][i*e.K*e.N:]
				c.multipliers[thread].Run(p)
			}
		}
	})
}

func (c call[T]) swap(op ops.Swap) func() {
	size := op.A * op.B * op.Inner
	return c.split(op.Outer, 1, len(c.out), func(_, from, to int) func() {
		return func() {
			for i := from; i < to; i++ {
				out, in := c.out[i*size:], c.in[0][i*size:]
				if op.Inner == 1 {
					kernel.Transpose(kernel.RowMajor(out, op.B, op.A), kernel.RowMajor(in, op.A, op.B))
					continue
				}
				if op.A >= op.B { // the fewer calls, the faster
					for b := range op.B {
						mapRows(kernel.Copy, 0, op.A, op.Inner, rowsOf(out[b*op.A*op.Inner:], op.Inner), rowsOf(in[b*op.Inner:], op.B*op.Inner))
					}
					continue
				}
				for a := range op.A {
					mapRows(kernel.Copy, 0, op.B, op.Inner, rowsOf(out[a*op.Inner:], op.A*op.Inner), rowsOf(in[a*op.B*op.Inner:], op.Inner))
				}
			}
		}
	})
}

func (c call[T]) lookup(op ops.LookupOp) func() {
	table, tokens := c.in[0], c.in[1]
	return c.split(len(tokens), 1, len(c.out), func(_, from, to int) func() {
		return func() {
			for i := from; i < to; i++ {
				if row := c.out[i*op.Width:][:op.Width]; ops.IsToken(tokens[i], op.Tokens) {
					copy(row, table[int(tokens[i])*op.Width:])
				} else {
					mapRows(kernel.Fill, T(math.NaN()), 1, op.Width, rowsOf(row, 0))
				}
			}
		}
	})
}

// lookupGrad gives each thread some rows of the table, so that every sum is in the order of the tokens.
func (c call[T]) lookupGrad(op ops.LookupGrad) func() {
	g, tokens := c.in[0], c.in[1]
	return c.split(op.Tokens, 1, len(g)+len(c.out), func(_, from, to int) func() {
		return func() {
			clear(c.out[from*op.Width : to*op.Width])
			for i, token := range tokens {
				if ops.IsToken(token, to) && int(token) >= from {
					sum := rowsOf(c.out[int(token)*op.Width:], 0)
					mapRows(kernel.Add, 0, 1, op.Width, sum, sum, rowsOf(g[i*op.Width:], 0))
				}
			}
		}
	})
}
