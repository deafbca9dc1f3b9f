// Package parallel spreads work over threads. The threads never decide the order
// of a sum, so results do not depend on the number of threads.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// For calls do(worker, i) for each i below n, on up to threads goroutines. worker is below threads,
// and no two concurrent calls have the same one. If the context is cancelled, For stops early and
// returns its error. A panic in do is raised again on the caller's goroutine.
func For(ctx context.Context, threads, n int, do func(worker, i int)) error {
	var next atomic.Int64
	var panicked atomic.Pointer[any]
	work := func(worker int) {
		defer keepPanic(&panicked)
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			do(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(threads, n); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return ctx.Err()
}

// keepPanic, when deferred, recovers a panic and stores its value.
func keepPanic(kept *atomic.Pointer[any]) {
	if cause := recover(); cause != nil {
		kept.Store(new(cause))
	}
}

// Share divides 0 … n−1 into parts nearly equal ranges, and returns the range with the number part.
// Every bound except n is a multiple of unit.
func Share(n, unit, part, parts int) (from, to int) {
	units := (n + unit - 1) / unit
	bound := func(i int) int { return min(n, (units*i+parts/2)/parts*unit) }
	return bound(part), bound(part + 1)
}
