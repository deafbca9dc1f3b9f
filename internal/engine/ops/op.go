// Package ops defines the gorgonia ops that networks are made of. The set is
// closed under differentiation: every derivative is again a graph of these ops,
// so derivatives of any order work. Images are [rows, height, width, channels].
//
// The functions that make nodes may be called only within Build.
package ops

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Node is a node of a gorgonia graph.
type Node = gorgonia.Node

// An Op is one kind of node, such as a matrix product. It is a comparable value that holds all that a
// back end needs to know.
type Op interface {
	// eval is the definition of the op, written as plainly as possible. out starts as zeros. The back
	// ends' kernels are tested against it.
	eval(out []float64, in [][]float64)
	// derive returns the gradient with respect to input i, given the gradient g with respect to the
	// output. It may return nil for zero.
	derive(i int, in []*Node, out, g *Node) *Node
}

// partlyConstant is an Op that has derivatives only for its first few inputs. It is piecewise constant
// in the others, such as the indices of a pooling.
type partlyConstant interface{ differentiable() int }

// Of returns a node's op, or nil for an input or a stock gorgonia op.
func Of(n *Node) Op {
	if a, ok := n.Op().(*adapter); ok {
		return a.op
	}
	return nil
}

// Stock reports whether a node applies one of gorgonia's own ops to others.
func Stock(n *Node) bool { return Of(n) == nil && len(Children(n)) > 0 }

// An adapter presents an Op to gorgonia.
type adapter struct {
	op    Op
	in    []hm.Type
	dtype tensor.Dtype
	shape tensor.Shape
	salt  int // changes only the hash, to get out of a collision
}

var _ gorgonia.SDOp = (*adapter)(nil)

func (a *adapter) Arity() int           { return len(a.in) }
func (a *adapter) ReturnsPtr() bool     { return false }
func (a *adapter) CallsExtern() bool    { return false }
func (a *adapter) OverwritesInput() int { return -1 }
func (a *adapter) String() string       { return fmt.Sprintf("%T%+v%v", a.op, a.op, a.shape) }

// Type makes a new value each time, as gorgonia recycles it.
func (a *adapter) Type() hm.Type {
	var out hm.Type = a.dtype
	if len(a.shape) > 0 {
		out = gorgonia.TensorType{Dims: len(a.shape), Of: a.dtype}
	}
	return hm.NewFnType(append(a.in[:len(a.in):len(a.in)], out)...)
}

func (a *adapter) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return a.shape.Clone(), nil }

func (a *adapter) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, a.String(), a.salt) }

func (a *adapter) Hashcode() uint32 {
	h := fnv.New32a()
	a.WriteHash(h)
	return h.Sum32()
}

// Do lets gorgonia's own machines run the op, in float64 whatever the type.
func (a *adapter) Do(values ...gorgonia.Value) (_ gorgonia.Value, err error) {
	defer catch(&err)
	in := make([][]float64, len(values))
	for i, v := range values {
		if in[i], err = Elements[float64](v); err != nil {
			return nil, err
		}
	}
	out := make([]float64, Size(a.shape))
	a.op.eval(out, in)
	if a.dtype == tensor.Float32 {
		return ValueOf(convert[float32](out), a.shape), nil
	}
	return ValueOf(out, a.shape), nil
}

func (a *adapter) DiffWRT(inputs int) []bool {
	count := inputs
	if op, ok := a.op.(partlyConstant); ok {
		count = op.differentiable()
	}
	by := make([]bool, inputs)
	for i := range count {
		by[i] = true
	}
	return by
}

func (a *adapter) SymDiff(in gorgonia.Nodes, out, g *Node) (grads gorgonia.Nodes, err error) {
	defer catch(&err)
	grads = make(gorgonia.Nodes, len(in))
	for i, differentiable := range a.DiffWRT(len(in)) {
		if !differentiable {
			continue
		}
		grads[i] = derivePooled(a.op, i, out, g)
		if grads[i] == nil {
			grads[i] = a.op.derive(i, in, out, g)
		}
	}
	return grads, nil
}
