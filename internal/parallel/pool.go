package parallel

import (
	"sync"
	"sync/atomic"
)

// A Pool runs tasks of a few microseconds on all threads, without allocating.
// One goroutine at a time may use it.
type Pool struct {
	slots    []slot // slots[i] holds part i+1; the caller does part 0
	caller   waiter
	workers  sync.WaitGroup
	panicked atomic.Pointer[any]
}

// The states of a slot.
const (
	idle = iota
	offered
	taken
	closed
)

// A slot has all that passes between the caller and one worker, so that one cache line carries it.
type slot struct {
	state  atomic.Int32
	task   func(part, parts int)
	worker waiter
	_      [96]byte // keeps slots on cache lines of their own
}

// NewPool starts threads − 1 workers, which run until Close.
func NewPool(threads int) *Pool {
	p := &Pool{slots: make([]slot, max(threads, 1)-1)}
	p.caller.wake = make(chan struct{}, 1)
	for i := range p.slots {
		p.slots[i].worker.wake = make(chan struct{}, 1)
		p.workers.Go(func() { p.serve(i) })
	}
	return p
}

// Threads returns the number of parts in a task.
func (p *Pool) Threads() int { return len(p.slots) + 1 }

// Run calls task(part, parts) for every part, and waits for them. A part goes to the same worker each
// time, so that it finds its data in that core's cache. The caller takes over any part that its worker
// has not begun, so a busy machine does not stall it. A panic in a task is raised again on the
// caller's goroutine.
func (p *Pool) Run(task func(part, parts int)) {
	p.setAll(offered, task)
	p.do(task, 0)
	for i := range p.slots {
		p.claim(i)
	}
	for i := range p.slots {
		p.caller.waitWhile(&p.slots[i].state, taken)
	}
	if cause := p.panicked.Load(); cause != nil {
		p.panicked.Store(nil)
		panic(*cause)
	}
}

func (p *Pool) do(task func(part, parts int), part int) {
	defer keepPanic(&p.panicked)
	task(part, p.Threads())
}

// Close ends the workers.
func (p *Pool) Close() {
	p.setAll(closed, nil)
	p.workers.Wait()
}

func (p *Pool) setAll(state int32, task func(part, parts int)) {
	for i := range p.slots {
		p.slots[i].task = task
		p.slots[i].state.Store(state)
		p.slots[i].worker.notify()
	}
}

// claim runs the part in slot i, unless another thread has taken it.
func (p *Pool) claim(i int) {
	if s := &p.slots[i]; s.state.Load() == offered && s.state.CompareAndSwap(offered, taken) {
		p.do(s.task, i+1)
		s.state.CompareAndSwap(taken, idle)
		p.caller.notify()
	}
}

func (p *Pool) serve(i int) {
	for s := &p.slots[i]; ; {
		switch state := s.state.Load(); state {
		case closed:
			return
		case offered:
			p.claim(i)
		default:
			s.worker.waitWhile(&s.state, state)
		}
	}
}

// A waiter spins at first, since waking a goroutine takes longer than a small task. Then it sleeps,
// which on a busy machine frees a core for the thread that it is waiting for.
type waiter struct {
	asleep atomic.Bool
	wake   chan struct{}
}

// spinsBeforeSleep lasts about a third of a millisecond. That outlasts the usual wait for the slower
// half of a large product, and a pass of one thread over a small network's weights.
const spinsBeforeSleep = 1 << 20

// waitWhile returns once state no longer has a value. Whoever changes the state must call notify.
func (w *waiter) waitWhile(state *atomic.Int32, value int32) {
	for spins := 1; state.Load() == value; spins++ {
		if spins < spinsBeforeSleep {
			continue
		}
		w.asleep.Store(true)
		if state.Load() == value {
			<-w.wake
		}
		w.asleep.Store(false)
	}
}

func (w *waiter) notify() {
	if w.asleep.Load() {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
