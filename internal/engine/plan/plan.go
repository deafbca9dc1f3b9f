// Package plan turns a gorgonia graph into instructions on fixed buffers.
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
	// Edition, unless it is nil, changes whenever an input's values do.
	Edition *int
}

// Allocate gives each node a new buffer.
func Allocate[T kernel.Float](device backend.Backend[T], nodes ...*ops.Node) ([]Binding[T], error) {
	bindings := make([]Binding[T], len(nodes))
	for i, n := range nodes {
		buffer, err := device.Floats(ops.Size(n.Shape()))
		if err != nil {
			return nil, err
		}
		bindings[i] = Binding[T]{Node: n, Buffer: buffer}
	}
	return bindings, nil
}

// Compile returns instructions that compute the outputs from the inputs. They
// never write to an input, and write each output once. All else lives in
// buffers that are reused as soon as their contents are dead.
func Compile[T kernel.Float](device backend.Backend[T], inputs, outputs []Binding[T]) ([]backend.Instruction[T], error) {
	c := compiler[T]{
		device:   device,
		homes:    map[*ops.Node]backend.Buffer[T]{},
		spare:    map[int][]backend.Buffer[T]{},
		lent:     map[*ops.Node]bool{},
		uses:     map[*ops.Node]int{},
		editions: map[*ops.Node]*int{},
	}
	for _, in := range inputs {
		c.homes[in.Node], c.editions[in.Node] = in.Buffer, in.Edition
	}
	roots := make([]*ops.Node, len(outputs))
	for i, out := range outputs {
		roots[i] = storage(out.Node)
	}
	steps, err := c.schedule(roots)
	if err != nil {
		return nil, err
	}

	var copies []backend.Instruction[T]
	for i, out := range outputs {
		if home := c.homes[roots[i]]; home == nil {
			c.homes[roots[i]] = out.Buffer
		} else {
			copies = append(copies, backend.Instruction[T]{Op: ops.Unary{Func: kernel.Copy}, In: []backend.Buffer[T]{home}, Out: out.Buffer})
		}
	}
	var code []backend.Instruction[T]
	for _, s := range c.fuse(steps) {
		instruction, err := c.place(s)
		if err != nil {
			return nil, err
		}
		code = append(code, instruction)
	}
	return append(code, copies...), nil
}

// Program returns the program that runs some code, computes the outputs, and runs some more.
func Program[T kernel.Float](device backend.Backend[T], before []backend.Instruction[T], inputs, outputs []Binding[T],
	after ...backend.Instruction[T],
) (backend.Program, error) {
	code, err := Compile(device, inputs, outputs)
	if err != nil {
		return nil, err
	}
	return device.Compile(slices.Concat(before, code, after))
}

// storage returns the node that holds n's elements: a reshape moves nothing.
func storage(n *ops.Node) *ops.Node {
	for ops.Of(n) == (ops.ReshapeOp{}) {
		n = ops.Children(n)[0]
	}
	return n
}

// A step is an instruction whose buffers are not yet chosen.
type step struct {
	op   any
	in   []*ops.Node
	out  *ops.Node
	relu bool
}

type compiler[T kernel.Float] struct {
	device   backend.Backend[T]
	homes    map[*ops.Node]backend.Buffer[T]
	spare    map[int][]backend.Buffer[T] // free buffers, by length
	lent     map[*ops.Node]bool          // whether a node's home goes back to spare
	uses     map[*ops.Node]int           // by steps not yet placed
	editions map[*ops.Node]*int
}

// schedule lists the steps that the roots need, in the order in which their
// nodes were made. That keeps each gradient next to the work that produced it.
func (c *compiler[T]) schedule(roots []*ops.Node) ([]step, error) {
	var steps []step
	seen := map[*ops.Node]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[n] || c.homes[n] != nil {
			continue
		}
		seen[n] = true
		if n.Op() == nil {
			return nil, fmt.Errorf("the graph's input %q has no value", n.Name())
		}
		s := stepOf(n)
		for _, in := range s.in {
			c.uses[in]++
		}
		steps, pending = append(steps, s), append(pending, s.in...)
	}
	slices.SortFunc(steps, func(a, b step) int { return int(a.out.ID() - b.out.ID()) })
	return steps, nil
}

func stepOf(n *ops.Node) step {
	s := step{op: ops.Of(n), out: n}
	if _, constant := s.op.(ops.Fill); constant {
		return s
	}
	stock := backend.Stock{Op: n.Op()}
	for _, child := range ops.Children(n) {
		s.in, stock.Shapes = append(s.in, storage(child)), append(stock.Shapes, child.Shape())
	}
	if s.op == nil {
		s.op = stock
	}
	return s
}

// fuse folds each ReLU into the product before it, if nothing else reads that.
func (c *compiler[T]) fuse(steps []step) []step {
	var fused []step
	products := map[*ops.Node]int{}
	for _, s := range steps {
		switch s.op.(type) {
		case ops.MatMulOp, ops.Conv:
			products[s.out] = len(fused)
		case ops.ReLUOp:
			i, ok := products[s.in[0]]
			if ok && s.op == (ops.ReLUOp{}) && c.uses[s.in[0]] == 1 && c.homes[s.in[0]] == nil {
				fused[i].out, fused[i].relu = s.out, true
				continue
			}
		}
		fused = append(fused, s)
	}
	return fused
}

// place gives a step its buffers.
func (c *compiler[T]) place(s step) (backend.Instruction[T], error) {
	instruction := backend.Instruction[T]{Op: s.op, ReLU: s.relu}
	if len(s.in) > 0 {
		instruction.Edition = c.editions[s.in[0]]
	}
	for _, in := range s.in {
		instruction.In = append(instruction.In, c.homes[in])
		if spread, ok := ops.Of(in).(ops.PoolSpread); ok && spread.Stride > 1 {
			instruction.Sparse = true
		}
	}
	switch s.op.(type) {
	case ops.Unary, ops.Binary, ops.Gate, ops.ReLUOp:
		c.release(s.in) // an elementwise op may work in place
	default:
		defer c.release(s.in)
	}
	if c.homes[s.out] == nil {
		home, err := c.borrow(ops.Size(s.out.Shape()))
		if err != nil {
			return instruction, err
		}
		c.homes[s.out], c.lent[s.out] = home, true
	}
	instruction.Out = c.homes[s.out]
	return instruction, nil
}

// borrow prefers the buffer freed last, as the likeliest to be in cache.
func (c *compiler[T]) borrow(size int) (backend.Buffer[T], error) {
	spare := c.spare[size]
	if len(spare) == 0 {
		return c.device.Floats(size)
	}
	c.spare[size] = spare[:len(spare)-1]
	return spare[len(spare)-1], nil
}

func (c *compiler[T]) release(nodes []*ops.Node) {
	for _, n := range nodes {
		if c.uses[n]--; c.uses[n] == 0 && c.lent[n] {
			home := c.homes[n]
			c.spare[home.Len()] = append(c.spare[home.Len()], home)
		}
	}
}
