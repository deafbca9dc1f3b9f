package nn

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
)

// branches applies each layer to x. A nil one gives x itself.
func (b *Builder) branches(x *gorgonia.Node, layers ...Layer) (outputs []*gorgonia.Node, err error) {
	for _, layer := range layers {
		y := x
		if layer != nil {
			if y, err = (Sequential{layer}).Build(b, x); err != nil {
				return nil, err
			}
		}
		outputs = append(outputs, y)
	}
	return outputs, nil
}

// Concat applies each of its branches to the input, and joins their channels, or the features of flat rows and
// sequences. A nil branch is the input itself.
type Concat []Layer

var concatKind = kind.Define("concat", kind.Properties{Concat: true})

// Build implements Layer.
func (c Concat) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	outputs, err := b.branches(x, c...)
	if err != nil {
		return nil, err
	}
	return b.concat(c, outputs...)
}

// concat joins nodes along their last axis.
func (b *Builder) concat(options any, inputs ...*gorgonia.Node) (*gorgonia.Node, error) {
	switch len(inputs) {
	case 0:
		return nil, errors.New("a Concat needs a branch")
	case 1:
		return inputs[0], nil
	}
	l := network.Layer{Name: b.Name(concatKind), Kind: concatKind, Settings: kind.Settings{Options: options}}
	if inputs[0].Dims() == 3 { // the features of sequences do not lie end to end
		l.Kind = kind.Other
	}
	return b.record(l, func(string) (*gorgonia.Node, error) {
		y, last := inputs[0], inputs[0].Dims()-1
		for _, x := range inputs[1:] {
			if !slices.Equal(x.Shape()[:x.Dims()-1], y.Shape()[:last]) {
				return nil, fmt.Errorf("branches that give %v and %v cannot be joined", network.RowShape(inputs[0]), network.RowShape(x))
			}
			y = ops.Concat(last, y, x)
		}
		return y, nil
	}, inputs...)
}

// Product computes Body(x)·Gate(x), number by number, as squeeze-and-excitation does. An axis of length 1 is broadcast.
// Beside an image or a sequence, a flat row has a number for each channel or feature.
type Product struct {
	Body, Gate Layer // nil means x itself
}

var productKind = kind.Define("product", kind.Properties{Product: true})

// Build implements Layer.
func (p Product) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	factors, err := b.branches(x, p.Body, p.Gate)
	if err != nil {
		return nil, err
	}
	return b.product(p, factors[0], factors[1])
}

// product multiplies two nodes, with broadcasting.
func (b *Builder) product(options any, x, y *gorgonia.Node) (*gorgonia.Node, error) {
	l := network.Layer{Name: b.Name(productKind), Kind: productKind, Settings: kind.Settings{Options: options}}
	return b.record(l, func(string) (*gorgonia.Node, error) {
		dims := max(x.Dims(), y.Dims())
		u, v := stretched(widened(x, dims), widened(y, dims)), stretched(widened(y, dims), widened(x, dims))
		if !slices.Equal(u.Shape(), v.Shape()) {
			return nil, fmt.Errorf("branches that give %v and %v cannot be multiplied", network.RowShape(x), network.RowShape(y))
		}
		return ops.Mul(u, v), nil
	}, x, y)
}

// widened gives flat rows so many axes, as a single step or pixel.
func widened(x *gorgonia.Node, dims int) *gorgonia.Node {
	if x.Dims() != 2 {
		return x
	}
	return ops.Reshape(x, slices.Insert(x.Shape(), 1, slices.Repeat([]int{1}, dims-2)...)...)
}

// stretched repeats x along its axes of length 1, as far as another node reaches.
func stretched(x, other *gorgonia.Node) *gorgonia.Node {
	for axis := x.Dims() - 1; axis > 0 && x.Dims() == other.Dims(); axis-- {
		if n := other.Shape()[axis]; x.Shape()[axis] == 1 && n > 1 {
			x = ops.Broadcast(ops.Reshape(x, slices.Delete(x.Shape(), axis, axis+1)...), axis, n)
		}
	}
	return x
}
