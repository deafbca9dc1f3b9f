// Package cpu is the back end that runs plans on the host's threads. Each
// instruction becomes a closure over its buffers, so running allocates nothing.
package cpu

import (
	"sync/atomic"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/parallel"
)

// Device is the host's CPU, as a backend.Device.
type Device struct{}

// Open implements backend.Device.
func (Device) Open(threads int) (backend.Backend[float32], error) { return New[float32](threads), nil }

func (Device) String() string { return "cpu" }

// Backend implements backend.Backend.
type Backend[T kernel.Float] struct {
	pool        *parallel.Pool
	multipliers []kernel.Multiplier[T] // one for each thread
	unchecked   atomic.Int64           // numbers allocated since the memory was last checked
	workspaces[T]
	rows  map[[2]int]*kernel.Rows[T] // by thread and width
	slabs [][]buffer[T]              // for each thread, the places of values that last only within a chain
}

// New starts a back end. Its results do not depend on the number of threads.
func New[T kernel.Float](threads int) *Backend[T] {
	pool := parallel.NewPool(threads)
	b := &Backend[T]{pool: pool, multipliers: make([]kernel.Multiplier[T], pool.Threads()), slabs: make([][]buffer[T], pool.Threads())}
	b.work = make([]workspace[T], pool.Threads())
	return b
}

// Err implements backend.Backend.
func (b *Backend[T]) Err() error { return nil }

// Close ends the threads.
func (b *Backend[T]) Close() { b.pool.Close() }

type buffer[E any] []E

func (b buffer[E]) Elements() []E                        { return b }
func (b buffer[E]) Len() int                             { return len(b) }
func (b buffer[E]) Slice(from, to int) backend.Buffer[E] { return b[from:to:to] }
func (b buffer[E]) Read(dst []E)                         { copy(dst, b[:len(dst)]) }
func (b buffer[E]) Write(src []E)                        { copy(b[:len(src)], src) }
func (b buffer[E]) Copy(src backend.Buffer[E])           { b.Write(src.(buffer[E])) }

// checkEvery is how many numbers may be allocated between two checks of the free memory.
const checkEvery = 1 << 22

// Floats implements backend.Backend. It refuses a buffer that the process has no memory for.
func (b *Backend[T]) Floats(n int) (backend.Buffer[T], error) {
	if b.unchecked.Add(int64(n)) >= checkEvery {
		b.unchecked.Store(0)
		bytes := float64(n+checkEvery) * float64(unsafe.Sizeof(T(0)))
		if err := limit.CheckMemory("the network's next array", bytes); err != nil {
			return nil, err
		}
		limit.Reclaim(n * int(unsafe.Sizeof(T(0))))
	}
	numbers := kernel.Aligned[T](n)
	adviseHugePages(numbers)
	return buffer[T](numbers), nil
}

// Words implements backend.Backend.
func (b *Backend[T]) Words(n int) (backend.Buffer[uint32], error) {
	return make(buffer[uint32], n), nil
}

// A program is a closure for each instruction.
type program struct {
	closures []func()
	err      error // set by an op that cannot be compiled, or by a stock op that fails as it runs
}

func (p *program) Run() error {
	p.err = nil
	for _, closure := range p.closures {
		closure()
		if p.err != nil {
			break
		}
	}
	return p.err
}

// Compile implements backend.Backend.
func (b *Backend[T]) Compile(code []backend.Instruction[T]) (backend.Program, error) {
	p := &program{}
	for _, instruction := range code {
		p.closures = append(p.closures, b.compile(instruction, &p.err))
		if p.err != nil {
			return nil, p.err
		}
	}
	return p, nil
}

// inOrder returns a closure that runs several.
func inOrder(closures ...func()) func() {
	return func() {
		for _, closure := range closures {
			closure()
		}
	}
}

// minWork is the least work that is worth handing to another thread. Its unit is the time to read and
// write one element.
const minWork = 12 << 10

// split returns a closure that divides n items among as many threads as their total work is worth. Each
// thread gets a range that begins at a multiple of unit. prepare is called now, once for each range,
// and returns the function that the thread will run.
func (b *Backend[T]) split(n, unit, work int, prepare func(thread, from, to int) func()) func() {
	parts := max(1, min(b.pool.Threads(), work/minWork, (n+unit-1)/unit))
	runs := make([]func(), parts)
	for part := range runs {
		from, to := parallel.Share(n, unit, part, parts)
		runs[part] = prepare(part, from, to)
	}
	if parts == 1 {
		return runs[0]
	}
	task := func(part, _ int) {
		if part < parts {
			runs[part]()
		}
	}
	return func() { b.pool.Run(task) }
}
