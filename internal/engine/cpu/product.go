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
	multiply := func(thread, top int, part *kernel.Product[T]) func() {
		m := &c.multipliers[thread]
		if !kernel.WorthSkipping[T](op.N, op.K) {
			return func() { m.Run(part) }
		}
		cache := listCache[T](op.Version)
		if part.C.Cols < op.N { // every thread would keep the same lists
			cache = listCache[T](nil)
		}
		return func() { m.RunSkipping(part, a, top, cache()) }
	}
	if c.worthDividingSums(op.MatMulOp) {
		return c.byBlocks(whole, multiply)
	}
	return c.splitProduct(op.M, op.N, op.K, func(thread, i0, i1, j0, j1 int) func() {
		return multiply(thread, i0, new(whole.Slice(i0, i1, j0, j1)))
	})
}

// These bound the memory of byBlocks: its blocks, and the numbers in all their sums.
const mostBlocks, mostBlockSums = 16, 1 << 20

// worthDividingSums reports whether a product is for byBlocks: whether the sums of all its blocks are at
// most half as many numbers as its factors, so that less passes between the cores.
func (b *Backend[T]) worthDividingSums(p ops.MatMulOp) bool {
	blocks, shared := kernel.Blocks(p.K), b.pool.Threads() > 1 && p.M*p.N*p.K/multiplyAddsPerWork >= 2*minWork
	return shared && 1 < blocks && blocks <= mostBlocks && 2*blocks*p.M*p.N <= p.K*(p.M+p.N) &&
		blocks*p.M >= manyRows*b.pool.Threads() && blocks*p.M*p.N <= mostBlockSums
}

// byBlocks divides the blocks of a product's sums among threads, and then adds them in their order, which
// changes no bit. A thread then reads only its own rows of the right factor. Those are the weights that
// it has updated, or the gradients that it has computed.
//
// multiply returns the closure with which a thread computes a part that begins at row top.
func (c call[T]) byBlocks(whole kernel.Product[T], multiply func(thread, top int, part *kernel.Product[T]) func()) func() {
	m, n, blocks := whole.C.Rows, whole.C.Cols, kernel.Blocks(whole.B.Rows)
	later := c.shared.reserve((blocks - 1) * m * n)
	sumBlocks := c.split(blocks*m, 1, m*n*whole.B.Rows/multiplyAddsPerWork, func(thread, from, to int) func() {
		var steps []func()
		for block := from / m; block*m < to; block++ {
			i0, i1 := max(from-block*m, 0), min(to-block*m, m)
			part := whole.Block(block).Slice(i0, i1, 0, n)
			part.Accumulate, part.ReLU = false, false
			run := multiply(thread, i0, &part)
			steps = append(steps, func() {
				if block > 0 {
					part.C.Data = later.data[((block-1)*m+i0)*n:]
				}
				run()
			})
		}
		return inOrder(steps...)
	})
	return inOrder(sumBlocks, c.split(m, 1, blocks*m*n, func(_, from, to int) func() {
		sum, zeros := rowsOf(c.out[from*n:], 0), rowsOf(make([]T, n), 0)
		return func() {
			mapRows(kernel.Add, 0, blocks-1, (to-from)*n, sum, sum, rowsOf(later.data[from*n:], m*n))
			if whole.ReLU {
				mapRows(kernel.Max, 0, to-from, n, rowsOf(sum.Data, n), rowsOf(sum.Data, n), zeros)
			}
		}
	}))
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

// manyRows is the number of rows for which it is worth a thread's while to pack a whole right factor.
const manyRows = 48

// splitProduct divides an m×n result among threads along its longer side, since each thread has to
// read the whole of the factor that is not divided. It leans towards rows: a thread then keeps the same
// rows of a batch from layer to layer, and overwriting what another core has read is slow.
func (b *Backend[T]) splitProduct(m, n, k int, prepare func(thread, i0, i1, j0, j1 int) func()) func() {
	work := m * n * k / multiplyAddsPerWork
	if m >= n || 2*m >= n && m >= manyRows*b.pool.Threads() {
		return b.split(m, 2, work, func(thread, from, to int) func() { return prepare(thread, from, to, 0, n) })
	}
	return b.split(n, kernel.Lanes[T](), work, func(thread, from, to int) func() { return prepare(thread, 0, m, from, to) })
}
