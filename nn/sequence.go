package nn

import (
	"cmp"
	"errors"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
)

var errNotSequences = errors.New("it takes sequences, so nn.Unroll must come before it")

// opaque builds a layer that has no properties, so that measures of norms and regions decline
// it. Its options, with their defaults filled in, say what it is.
func (b *Builder) opaque(prefix string, options Layer, x *gorgonia.Node, build buildFunc) (*gorgonia.Node, error) {
	return b.record(network.Layer{Name: b.Name(prefix), Kind: kind.Other, Settings: kind.Settings{Options: options}}, build, x)
}

// sequential is opaque for a layer that takes sequences, [rows, steps, features].
func (b *Builder) sequential(prefix string, options Layer, x *gorgonia.Node, build buildFunc) (*gorgonia.Node, error) {
	return b.opaque(prefix, options, x, func(name string) (*gorgonia.Node, error) {
		if x.Dims() != 3 {
			return nil, errNotSequences
		}
		return build(name)
	})
}

// Unroll reads its input as a sequence, [steps, features]. An image gives a step for each
// of its rows, which holds pixel after pixel with all their channels. A flat row gives a
// step for each number.
type Unroll struct {
	Pixels bool // a step for each pixel of an image, in reading order
}

// Build implements Layer.
func (u Unroll) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.opaque("unroll", u, x, func(string) (*gorgonia.Node, error) {
		rows, steps := x.Shape()[0], x.Shape()[1]
		if u.Pixels && x.Dims() == 4 {
			steps *= x.Shape()[2]
		}
		return ops.Reshape(x, rows, steps, ops.Size(x.Shape()[1:])/steps), nil
	})
}

// StepDense computes Wx + b at each step of a sequence.
type StepDense struct {
	Out    int // 0 means as many as come in
	NoBias bool
}

// Build implements Layer.
func (d StepDense) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.sequential("stepfc", d, x, func(name string) (*gorgonia.Node, error) {
		in := x.Shape()[2]
		out := cmp.Or(d.Out, in)
		return ops.Linear(x, b.Weight(name+".weight", in, out), b.bias(name, in, out, d.NoBias)), nil
	})
}

// GLU gates each step of a sequence by itself: x ⊙ sigmoid(Wx).
type GLU struct{}

// Build implements Layer.
func (g GLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.sequential("glu", g, x, func(name string) (*gorgonia.Node, error) {
		width := x.Shape()[2]
		return ops.Mul(x, ops.Sigmoid(ops.Linear(x, b.Weight(name+".weight", width, width), nil))), nil
	})
}

// StepMean keeps each feature's mean over the steps of a sequence.
type StepMean struct{}

// Build implements Layer.
func (m StepMean) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.sequential("stepmean", m, x, func(string) (*gorgonia.Node, error) { return ops.MeanAxes(x, 1, 2), nil })
}
