package cpu

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// multiplyAddsPerWork is how many multiply-adds take as long as a unit of minWork.
const multiplyAddsPerWork = 8

func (c call[T]) bias() []T {
	if len(c.in) == 3 {
		return c.in[2]
	}
	return nil
}

func (c call[T]) matMul(op backend.FusedMatMul) func() {
	a, b := ops.Factors(op.MatMulOp, c.in[0], c.in[1])
	whole := kernel.Product[T]{C: kernel.RowMajor(c.out, op.M, op.N), A: a.Gathered(), B: b, Bias: c.bias(), ReLU: op.ReLU}
	return c.spreadProduct(op.M, op.N, op.K, func(thread, i0, i1, j0, j1 int) func() {
		part := whole.Slice(i0, i1, j0, j1)
		if kernel.WorthSkipping[T](op.N, op.K) {
			kept := keeper[T](op.Version)
			return func() { c.multipliers[thread].RunSkipping(&part, a, i0, kept()) }
		}
		return func() { c.multipliers[thread].Run(&part) }
	})
}

// keeper returns what gives a product its kept lists: none, until it meets the same factor again.
func keeper[T kernel.Float](version *int) func() *kernel.Listed[T] {
	var kept kernel.Listed[T]
	met, last := false, 0
	return func() *kernel.Listed[T] {
		if version == nil {
			return nil
		}
		if met && *version == last {
			return &kept
		}
		kept, met, last = kernel.Listed[T]{}, true, *version
		return nil
	}
}

// spreadProduct shares an m×n result along its longer side, since each thread
// has to read all of the factor that is not split.
func (b *Backend[T]) spreadProduct(m, n, k int, prepare func(thread, i0, i1, j0, j1 int) func()) func() {
	work := m * n * k / multiplyAddsPerWork
	if m >= n {
		return b.spread(m, 2, work, func(thread, from, to int) func() { return prepare(thread, from, to, 0, n) })
	}
	return b.spread(n, kernel.Lanes[T](), work, func(thread, from, to int) func() { return prepare(thread, 0, m, from, to) })
}
