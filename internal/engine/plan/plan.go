// Package plan compiles a gorgonia graph to instructions on fixed buffers, in three passes.
// schedule puts the nodes that the outputs need in order, fuse replaces groups of them
// by faster ops, and an allocator gives every value a buffer.
package plan

import (
	"fmt"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A Binding gives a node its buffer.
type Binding[T kernel.Float] struct {
	Node   *ops.Node
	Buffer backend.Buffer[T]
	// Version may be set for an input. Its owner must then change it whenever the buffer's
	// values change, and a back end may reuse work on them in between.
	Version *int
}

// Allocate gives each node a new buffer.
func Allocate[T kernel.Float](device backend.Backend[T], nodes ...*ops.Node) ([]Binding[T], error) {
	bindings := make([]Binding[T], len(nodes))
	for i, n := range nodes {
		buffer, err := device.Floats(size(n))
		if err != nil {
			return nil, err
		}
		bindings[i] = Binding[T]{Node: n, Buffer: buffer}
	}
	return bindings, nil
}

// Program returns a program that runs the instructions before, computes the outputs from the
// inputs, and runs the instructions after. The computation never writes to an input,
// and writes each output once.
func Program[T kernel.Float](device backend.Backend[T], before []backend.Instruction[T], inputs, outputs []Binding[T],
	after ...backend.Instruction[T],
) (backend.Program, error) {
	code, err := Code(device, inputs, outputs)
	if err != nil {
		return nil, err
	}
	return device.Compile(slices.Concat(before, code, after))
}

// Code returns the instructions that compute the outputs from the inputs.
func Code[T kernel.Float](device backend.Backend[T], inputs, outputs []Binding[T]) ([]backend.Instruction[T], error) {
	v := values{inputs: map[*ops.Node]*int{}, readers: map[*ops.Node]int{}}
	buffers := map[*ops.Node]backend.Buffer[T]{}
	for _, in := range inputs {
		v.inputs[in.Node] = in.Version
		buffers[in.Node] = in.Buffer
	}
	var copies []backend.Instruction[T]
	for _, out := range outputs {
		n := storage(out.Node)
		if buffers[n] != nil { // It is an input, or is asked for twice.
			copies = append(copies, backend.Apply(ops.Unary{Func: kernel.Copy}, out.Buffer, buffers[n]))
			continue
		}
		v.outputs = append(v.outputs, n)
		buffers[n] = out.Buffer
	}
	operations, err := v.schedule()
	if err != nil {
		return nil, err
	}
	code, err := allocate(device, buffers, v.fuse(operations))
	return append(code, copies...), err
}

// An operation is an instruction whose buffers are not yet chosen. Each node is written by one
// operation only, so operations may be reordered in any way that keeps a node's writer before its readers.
type operation struct {
	op      any
	in, out []*ops.Node
	links   []operation // of a backend.Chain, which has no nodes of its own
}

// values is what the passes know of a graph's nodes.
type values struct {
	inputs  map[*ops.Node]*int // each with its Binding's counter of changes, or nil
	outputs []*ops.Node
	readers map[*ops.Node]int // how many times operations read each node
}

func size(n *ops.Node) int { return ops.Size(n.Shape()) }

// storage returns the node that holds n's elements. A reshape moves nothing, and so has no operation.
func storage(n *ops.Node) *ops.Node {
	for ops.Of(n) == (ops.ReshapeOp{}) {
		n = ops.Children(n)[0]
	}
	return n
}

// schedule lists the operations that the outputs need, in the order in which their
// nodes were made. That keeps each gradient next to the work that produced it.
func (v values) schedule() ([]operation, error) {
	var operations []operation
	seen := map[*ops.Node]bool{}
	for pending := slices.Clone(v.outputs); len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if _, input := v.inputs[n]; input || seen[n] {
			continue
		}
		seen[n] = true
		if n.Op() == nil {
			return nil, fmt.Errorf("the graph's input %q has no value", n.Name())
		}
		s := operationOf(n)
		for _, in := range s.in {
			v.readers[in]++
		}
		operations = append(operations, s)
		pending = append(pending, s.in...)
	}
	slices.SortFunc(operations, func(a, b operation) int { return int(a.out[0].ID() - b.out[0].ID()) })
	return operations, nil
}

func operationOf(n *ops.Node) operation {
	s := operation{op: ops.Of(n), out: []*ops.Node{n}}
	if _, constant := s.op.(ops.Fill); constant {
		return s // Its child only ties it to the graph.
	}
	stock := backend.Stock{Op: n.Op()}
	for _, child := range ops.Children(n) {
		s.in = append(s.in, storage(child))
		stock.Shapes = append(stock.Shapes, child.Shape())
	}
	if s.op == nil {
		s.op = stock
	}
	return s
}

// elementwise reports whether each element of op's result depends only on the inputs' matching elements.
func elementwise(op any) bool {
	switch op.(type) {
	case ops.Unary, ops.Binary, ops.Gate, ops.ReLUOp, ops.NormaliseOp, backend.FusedNormalise:
		return true
	}
	return false
}
