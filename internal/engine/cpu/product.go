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
	return c.splitProduct(op.M, op.N, op.K, func(thread, i0, i1, j0, j1 int) func() {
		part := whole.Slice(i0, i1, j0, j1)
		if kernel.WorthSkipping[T](op.N, op.K) {
			cache := listCache[T](op.Version)
			return func() { c.multipliers[thread].RunSkipping(&part, a, i0, cache()) }
		}
		return func() { c.multipliers[thread].Run(&part) }
	})
}

// listCache returns a function that gives a product the cache for the lists of its left factor's
// nonzero elements. That gives nil the first time that it sees a version of the factor, since most
// factors are used only once.
func listCache[T kernel.Float](version *int) func() *kernel.ListCache[T] {
	var cache kernel.ListCache[T]
	seen, last := false, 0
	return func() *kernel.ListCache[T] {
		if version == nil {
			return nil
		}
		if seen && *version == last {
			return &cache
		}
		cache = kernel.ListCache[T]{}
		seen, last = true, *version
		return nil
	}
}

// splitProduct divides an m×n result among threads along its longer side, since each thread has to
// read the whole of the factor that is not divided.
func (b *Backend[T]) splitProduct(m, n, k int, prepare func(thread, i0, i1, j0, j1 int) func()) func() {
	work := m * n * k / multiplyAddsPerWork
	if m >= n {
		return b.split(m, 2, work, func(thread, from, to int) func() { return prepare(thread, from, to, 0, n) })
	}
	return b.split(n, kernel.Lanes[T](), work, func(thread, from, to int) func() { return prepare(thread, 0, m, from, to) })
}
