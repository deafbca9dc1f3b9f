package nn

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/network"
)

// Graph applies layers that name their inputs, in the order of its list. Its output is the last node's.
// It is how an ONNX file's network is stored.
//
// A node's name only wires the graph. Hooks and measures know its layers as anywhere else: fc1, conv2, add1.
type Graph []Node

// Input is the name by which a Node reads its Graph's input.
const Input = network.InputName

// A Node has either a Layer and one input, or a Join and several.
type Node struct {
	Name   string
	Inputs []string // Input, or the names of earlier nodes
	Layer  Layer
	Join   Join
}

// A Join makes one output of several.
type Join string

// The joins.
const (
	JoinSum     Join = "sum"     // of two inputs, as in a Residual
	JoinProduct Join = "product" // of two inputs, as in a Product
	JoinConcat  Join = "concat"  // of two or more, as in a Concat
)

// Build implements Layer.
func (g Graph) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	outputs := map[string]*gorgonia.Node{Input: x}
	for _, n := range g {
		var inputs []*gorgonia.Node
		for _, name := range n.Inputs {
			inputs = append(inputs, outputs[name])
		}
		var err error
		if x, err = n.build(b, inputs); err != nil {
			return nil, err
		}
		outputs[n.Name] = x
	}
	return x, nil
}

// check refuses faulty wiring. A node that nothing reads is a fault too, since its weights would count in every norm.
func (g Graph) check() error {
	read := map[string]bool{Input: false}
	for _, n := range g {
		for _, name := range n.Inputs {
			if _, known := read[name]; !known {
				return fmt.Errorf("the node %q reads %q, which is no earlier node", n.Name, name)
			}
			read[name] = true
		}
		if _, taken := read[n.Name]; taken {
			return fmt.Errorf("the name %q is taken, and each node needs its own", n.Name)
		}
		read[n.Name] = false
	}
	for _, n := range g[:max(0, len(g)-1)] {
		if !read[n.Name] {
			return fmt.Errorf("no node reads %q, and it is not the last", n.Name)
		}
	}
	return nil
}

func (n Node) build(b *Builder, inputs []*gorgonia.Node) (*gorgonia.Node, error) {
	switch joins := n.Layer == nil; {
	case !joins && n.Join == "" && len(inputs) == 1:
		return Sequential{n.Layer}.Build(b, inputs[0])
	case joins && n.Join == JoinSum && len(inputs) == 2:
		return b.sum(Residual{}, inputs[0], inputs[1])
	case joins && n.Join == JoinProduct && len(inputs) == 2:
		return b.product(Product{}, inputs[0], inputs[1])
	case joins && n.Join == JoinConcat && len(inputs) >= 2:
		return b.concat(Concat{}, inputs...)
	}
	return nil, fmt.Errorf("the node %q needs either a Layer and one input, or a Join and two; only JoinConcat takes more", n.Name)
}
