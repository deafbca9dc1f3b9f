// Package cpu is the back end that runs plans on the host's threads. Each
// instruction becomes a closure over its buffers, so running allocates nothing.
package cpu

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/parallel"
)

// Device implements backend.Device.
type Device struct{}

// Open implements backend.Device.
func (Device) Open(threads int) (backend.Backend[float32], error) { return New[float32](threads), nil }

func (Device) String() string { return "cpu" }

// Backend implements backend.Backend.
type Backend[T kernel.Float] struct {
	pool        *parallel.Pool
	multipliers []kernel.Multiplier[T] // one for each thread
	unchecked   atomic.Int64           // numbers allocated since the memory was last checked
}

// New starts a back end. Its results do not depend on the number of threads.
func New[T kernel.Float](threads int) *Backend[T] {
	pool := parallel.NewPool(threads)
	return &Backend[T]{pool: pool, multipliers: make([]kernel.Multiplier[T], pool.Threads())}
}

// Err implements backend.Backend.
func (b *Backend[T]) Err() error { return nil }

// Close ends the threads.
func (b *Backend[T]) Close() { b.pool.Close() }

type buffer[E any] []E

func (b buffer[E]) Len() int                             { return len(b) }
func (b buffer[E]) Slice(from, to int) backend.Buffer[E] { return b[from:to:to] }
func (b buffer[E]) Read(dst []E)                         { copy(dst, b[:len(dst)]) }
func (b buffer[E]) Write(src []E)                        { copy(b[:len(src)], src) }
func (b buffer[E]) Copy(src backend.Buffer[E])           { b.Write(src.(buffer[E])) }

// checkEvery is how many numbers may be allocated between two looks at the memory that is left.
const checkEvery = 1 << 22

// Floats implements backend.Backend. It refuses a buffer that the process has no memory for.
func (b *Backend[T]) Floats(n int) (backend.Buffer[T], error) {
	if b.unchecked.Add(int64(n)) >= checkEvery {
		b.unchecked.Store(0)
		bytes := float64(n+checkEvery) * float64(unsafe.Sizeof(T(0)))
		if err := limit.CheckMemory("the network's next array", bytes); err != nil {
			return nil, err
		}
	}
	return buffer[T](kernel.Aligned[T](n)), nil
}

// Words implements backend.Backend.
func (b *Backend[T]) Words(n int) (backend.Buffer[uint32], error) {
	return make(buffer[uint32], n), nil
}

type program struct {
	steps []func()
	err   error // only a stock op can fail
}

func (p *program) Run() error {
	p.err = nil
	for _, step := range p.steps {
		if step(); p.err != nil {
			break
		}
	}
	return p.err
}

// A call is an instruction being compiled.
type call[T kernel.Float] struct {
	*Backend[T]
	in           [][]T
	out          []T
	relu, sparse bool
	edition      *int
}

// Compile implements backend.Backend.
func (b *Backend[T]) Compile(code []backend.Instruction[T]) (backend.Program, error) {
	p := &program{}
	for code = splitSums(code); len(code) > 0; {
		single := code[:1]
		if c := chainAt(code, 4*b.pool.Threads()); len(c.links) > 1 {
			p.steps, single, code = append(p.steps, b.runChain(c)), c.after, code[len(c.links):]
		}
		for _, instruction := range single {
			step := b.step(instruction, &p.err)
			if step == nil {
				return nil, fmt.Errorf("the CPU back end has no op %T", instruction.Op)
			}
			p.steps = append(p.steps, step)
		}
		code = code[len(single):]
	}
	return p, nil
}

// step returns nil for an op that it does not know.
func (b *Backend[T]) step(instruction backend.Instruction[T], failure *error) func() {
	c := call[T]{Backend: b, out: instruction.Out.(buffer[T]), relu: instruction.ReLU, sparse: instruction.Sparse, edition: instruction.Edition}
	for _, in := range instruction.In {
		c.in = append(c.in, in.(buffer[T]))
	}
	return c.compile(instruction.Op, failure)
}

func (c call[T]) compile(op any, failure *error) func() {
	switch op := op.(type) {
	case ops.Fill:
		return c.elementwise(kernel.Fill, [8]T{T(op.Value)})
	case ops.Unary:
		return c.elementwise(op.Func, [8]T{T(op.K[0]), T(op.K[1])}, c.in...)
	case ops.Binary:
		return c.elementwise(op.Func, [8]T{}, c.in...)
	case ops.Gate:
		return c.elementwise(kernel.Gate, [8]T{T(op.K)}, c.in...)
	case ops.ReLUOp:
		return c.elementwise(kernel.Gate, [8]T{T(op.Slope)}, c.in[0], c.in[0])
	case ops.Sum:
		return c.sumRuns(op.Outer, op.N)
	case sumBlocks:
		return c.sumBlocks(ops.Span(op))
	case addBlocks:
		return c.addBlocks(ops.Span(op))
	case ops.Repeat:
		return c.repeat(op.Span)
	case ops.SliceOp:
		return c.cut(op)
	case ops.Pad:
		return c.pad(op)
	case ops.LogSoftmaxOp:
		return c.logSoftmax(op.Cols)
	case ops.Sinusoid:
		return c.sinusoid(op)
	case ops.Scan:
		return c.scan(op)
	case ops.MatMulOp:
		return c.product(op)
	case ops.Conv:
		return c.conv(op.Filters)
	case ops.ConvGradInput:
		return c.convByInput(op.Filters)
	case ops.ConvGradWeight:
		return c.convByWeight(op.Filters)
	case ops.PoolMax:
		return c.poolReduce(op.Window, kernel.Max)
	case ops.PoolSum:
		return c.poolReduce(op.Window, kernel.Add)
	case ops.PoolIndex:
		return c.poolIndex(op.Window)
	case ops.PoolPick:
		return c.poolPick(op.Window)
	case ops.PoolSpread:
		return c.poolSpread(op.Window)
	case ops.PoolShare:
		return c.poolShare(op.Window)
	case backend.GatherInputs:
		return c.gatherInputs(op)
	case backend.GatherTargets:
		return c.gatherTargets(op)
	case backend.DropMask:
		return c.dropMask(op)
	case backend.Mistakes:
		return c.mistakes
	case backend.Blend:
		return c.elementwise(kernel.Blend, [8]T{T(1 - op.Weight), T(op.Weight)}, c.out, c.in[0])
	case backend.ClipFactor:
		return c.clipFactor(op.Norm)
	case backend.Update:
		return c.update(op)
	case backend.AddNoise:
		return c.addNoise(op)
	case backend.Stock:
		return func() { *failure = c.stock(op) }
	}
	return nil
}

// minWork is the least share worth handing to another thread, in units of one
// element read and written.
const minWork = 12 << 10

// spread returns a step that shares n items among as many threads as their work
// is worth, in runs that begin at multiples of unit. prepare is called once for
// each run, and returns the function that does it.
func (b *Backend[T]) spread(n, unit, work int, prepare func(thread, from, to int) func()) func() {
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
