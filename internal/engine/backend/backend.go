// Package backend is the interface between compiled plans and the device that runs them. Everything
// that changes from step to step is held in buffers, so a program is compiled once and then replayed.
package backend

import "github.com/gengap/gengap/internal/engine/kernel"

// A Device is a CPU or a GPU, as a Config names it. Its back ends compute in float32.
type Device interface {
	// Open starts a back end, which may keep so many of the host's threads busy.
	Open(threads int) (Backend[float32], error)
	// String is the device's name on the command line.
	String() string
}

// A Backend holds memory and runs programs, for one goroutine at a time. Buffers
// and programs that are no longer referred to are freed, as Go's own values are.
type Backend[T kernel.Float] interface {
	// Floats allocates a buffer of n zeros.
	Floats(n int) (Buffer[T], error)
	// Words allocates a buffer of n zeros, for row numbers and the step.
	Words(n int) (Buffer[uint32], error)
	// Compile prepares instructions on this back end's buffers for running.
	Compile(code []Instruction[T]) (Program, error)
	// Err returns the device's first failure in copying or running. From then on
	// every Run fails, and what is read is NaN.
	Err() error
	// Close frees what the back end holds.
	Close()
}

// A Buffer is an array on the device.
type Buffer[E any] interface {
	Len() int
	// Slice returns a view of elements from … to−1.
	Slice(from, to int) Buffer[E]
	// Read copies the first len(dst) elements to the host.
	Read(dst []E)
	// Write sets the first len(src) elements.
	Write(src []E)
	// Copy sets the first src.Len() elements from another buffer of the device, which must not overlap
	// this one.
	Copy(src Buffer[E])
}

// A HostBuffer is a Buffer in the host's memory, whose elements can be read where they lie.
type HostBuffer[E any] interface{ Elements() []E }

// An Instruction computes its outputs from its inputs. Op is an op of package ops, a part of a
// training step (steps.go), or a fused op (fused.go). A back end that does not know an op
// must fail to compile it. The output of an elementwise op may be one of its inputs.
type Instruction[T kernel.Float] struct {
	Op      any
	In, Out []Buffer[T]
}

// Apply returns an instruction with one output.
func Apply[T kernel.Float](op any, out Buffer[T], in ...Buffer[T]) Instruction[T] {
	return Instruction[T]{Op: op, In: in, Out: []Buffer[T]{out}}
}

// A Program runs its instructions in order, and returns when they are done.
type Program interface {
	Run() error
}
