package ops

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
)

// gorgonia keeps globals while it builds a graph.
var building sync.Mutex

// Build runs a function that adds to a graph, alone. A node that cannot be made
// ends the function, and so does a panic of gorgonia's; both come back as errors.
func Build(build func() error) error {
	building.Lock()
	defer building.Unlock()
	return Try(build)
}

// Try is Build for a part of the work, within a Build.
func Try(build func() error) (err error) {
	defer catch(&err)
	return build()
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = cause
	default:
		*err = fmt.Errorf("%v", cause)
	}
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// InputLike adds an input of a node's shape and type, under a name that no other has.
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

// Ancestry returns the nodes that the roots depend on, inputs before their users.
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
