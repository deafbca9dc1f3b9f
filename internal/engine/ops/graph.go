package ops

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
)

// building serialises Build, because gorgonia uses global variables while it builds a graph.
var building sync.Mutex

// Build runs a function that adds nodes to a graph, while no other does. If a node cannot be made, or
// gorgonia panics, the function is ended and Build returns the cause as an error.
func Build(build func() error) error {
	building.Lock()
	defer building.Unlock()
	return Try(build)
}

// Try catches failures as Build does, but takes no lock. It is for use within a Build.
func Try(build func() error) (err error) {
	defer catch(&err)
	return build()
}

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = cause
	default:
		*err = fmt.Errorf("%v", cause)
	}
}

// fail ends the current Build with an error.
func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// InputLike adds an input with the shape and type of n. No other input may have the same name.
func InputLike(n *Node, name string) *Node {
	return gorgonia.NewTensor(n.Graph(), n.Dtype(), n.Dims(), gorgonia.WithShape(n.Shape()...), gorgonia.WithName(name))
}

// Children returns a node's inputs in order.
func Children(n *Node) []*Node {
	if n.Op() == nil || n.Op().Arity() == 0 {
		return nil
	}
	var children []*Node
	for from := n.Graph().From(n.ID()); from.Next(); {
		children = append(children, from.Node().(*Node))
	}
	return children
}

// Ancestry returns the roots and all the nodes that they depend on, in topological order.
func Ancestry(roots ...*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, child := range Children(n) {
			visit(child)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// apply adds a node. gorgonia merges nodes whose 32-bit hashes agree without
// comparing their children, so a wrong merge is retried under another hash.
func apply(op Op, shape []int, in ...*Node) *Node {
	types := make([]hm.Type, len(in))
	for i, n := range in {
		types[i] = n.Type()
	}
	for salt := 0; ; salt++ {
		n, err := gorgonia.ApplyOp(&adapter{op, types, in[0].Dtype(), slices.Clone(shape), salt}, in...)
		if err != nil {
			panic(err)
		}
		if Of(n) == op && slices.Equal(n.Shape(), shape) && slices.Equal(Children(n), in) {
			return n
		}
	}
}

// Redo applies n's op to other inputs, which have the same shapes as n's and may be in another graph.
// The op must be one of this package's.
func Redo(n *Node, in ...*Node) *Node {
	if Of(n) == nil {
		fail("%v is not made by one of gengap's ops", n)
	}
	return apply(Of(n), n.Shape(), in...)
}
