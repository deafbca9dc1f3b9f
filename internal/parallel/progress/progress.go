// Package progress lets a long computation say how far it is, through its context.
package progress

import (
	"context"
	"sync"
)

type key struct{}

// With returns a context whose reports go to a function, one at a time.
func With(ctx context.Context, show func(done, total int)) context.Context {
	var one sync.Mutex
	return context.WithValue(ctx, key{}, func(done, total int) {
		one.Lock()
		defer one.Unlock()
		show(done, total)
	})
}

// Report says that done parts of total are finished. Any goroutine may call it.
func Report(ctx context.Context, done, total int) {
	if show, ok := ctx.Value(key{}).(func(done, total int)); ok {
		show(done, total)
	}
}
