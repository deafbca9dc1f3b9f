// Package nn holds layers and losses, which build gorgonia graphs.
//
// A layer is a value of options; the size of its input comes from the layer
// before it. Within a graph a batch is [rows, features], or for images
// [rows, height, width, channels], or for sequences [rows, steps, features].
// Everything that leaves the graph, for a hook or a file, is in PyTorch's layout.
package nn

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
)

// A Layer adds its ops to a graph. Build is called once for each batch size,
// mode and test view. A layer of your own may use other layers, and the operations of package op.
// gorgonia's stock ops work too, but they run on the CPU and give first derivatives only.
type Layer interface {
	Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error)
}

// A Builder gives layers their names and parameters.
type Builder network.Trace

func (b *Builder) trace() *network.Trace { return (*network.Trace)(b) }

// Training reports whether the graph is for a training step.
func (b *Builder) Training() bool { return b.trace().Training() }

// Outputs returns the number of classes, or of regression targets.
func (b *Builder) Outputs() int { return b.trace().Outputs() }

// Name returns the next name for a layer with a prefix: gain1, gain2, ….
func (b *Builder) Name(prefix string) string { return b.trace().Name(prefix) }

// Param returns a parameter whose elements all start at one value. A name asked
// for twice is one shared parameter.
func (b *Builder) Param(name string, start float64, shape ...int) *gorgonia.Node {
	return b.trace().Param(network.Entry{Name: name, Shape: shape, Start: start}, shape...)
}

// Weight returns an [in, out] matrix that starts at random, by the run's scheme.
// Hooks and files have it as [out, in], like PyTorch.
func (b *Builder) Weight(name string, in, out int) *gorgonia.Node {
	return b.trace().Param(network.Entry{
		Name: name, Shape: []int{out, in}, Out: out, In: in, Taps: 1, FanIn: in, FanOut: out,
	}, in, out)
}

// A buildFunc adds the ops of the layer that has the given name, and returns its output.
type buildFunc func(name string) (*gorgonia.Node, error)

// layer builds a layer of a defined kind, which reads x, under that kind's next name.
func (b *Builder) layer(ofKind string, s kind.Settings, x *gorgonia.Node, build buildFunc) (*gorgonia.Node, error) {
	return b.record(network.Layer{Name: b.Name(ofKind), Kind: ofKind, Settings: s}, build, x)
}

// record builds a layer and adds it to the network's graph. An error gets the layer's name.
func (b *Builder) record(l network.Layer, build buildFunc, inputs ...*gorgonia.Node) (*gorgonia.Node, error) {
	var y *gorgonia.Node
	if err := ops.Try(func() (err error) {
		y, err = build(l.Name)
		return err
	}); err != nil {
		return nil, fmt.Errorf("layer %s: %w", l.Name, err)
	}
	return b.trace().Layer(l, y, inputs...), nil
}

// Sequential applies layers in turn.
type Sequential []Layer

// Build implements Layer.
func (s Sequential) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	for _, layer := range s {
		if layer == nil {
			return nil, errors.New("a layer is nil")
		}
		var err error
		if x, err = layer.Build(b, x); err != nil {
			return nil, err
		}
		if x == nil {
			return nil, fmt.Errorf("layer %T gave no output", layer)
		}
	}
	return x, nil
}

// Residual computes Body(x) + Shortcut(x).
type Residual struct {
	Body     Layer
	Shortcut Layer // nil means x itself
}

var addKind = kind.Define("add", kind.Properties{Sum: true})

// Build implements Layer.
func (r Residual) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	body, err := Sequential{r.Body}.Build(b, x)
	shortcut := x
	if err == nil && r.Shortcut != nil {
		shortcut, err = Sequential{r.Shortcut}.Build(b, x)
	}
	if err != nil {
		return nil, err
	}
	return b.sum(r, body, shortcut)
}

// sum adds two nodes of one shape.
func (b *Builder) sum(r Residual, body, shortcut *gorgonia.Node) (*gorgonia.Node, error) {
	add := network.Layer{Name: b.Name(addKind), Kind: addKind, Settings: kind.Settings{Options: r}}
	return b.record(add, func(string) (*gorgonia.Node, error) {
		if body.Dims() != shortcut.Dims() || !body.Shape().Eq(shortcut.Shape()) {
			return nil, fmt.Errorf("the body gives %v and the shortcut %v", network.RowShape(body), network.RowShape(shortcut))
		}
		return ops.Add(body, shortcut), nil
	}, body, shortcut)
}
