package nn

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// An activation is a layer that applies one function to every number.
type activation interface {
	of(x *gorgonia.Node) *gorgonia.Node
}

func (b *Builder) activate(kind string, slope float64, x *gorgonia.Node, a activation) (*gorgonia.Node, error) {
	s := network.Stage{Kind: kind, Activation: true, Slope: slope}
	return b.stage(s, x, func(string) (*gorgonia.Node, error) { return a.of(x), nil })
}

// ReLU is max(x, 0). Its derivative at 0 is 0.
type ReLU struct{}

// Build implements Layer.
func (r ReLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate("relu", 0, x, r)
}

func (ReLU) of(x *gorgonia.Node) *gorgonia.Node { return ops.ReLU(x, 0) }

// LeakyReLU is x where x is positive, and Slope·x elsewhere.
type LeakyReLU struct {
	Slope float64 // default 0.01
}

// Build implements Layer.
func (l LeakyReLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate("leakyrelu", l.slope(), x, l)
}

func (l LeakyReLU) slope() float64                     { return cmp.Or(l.Slope, defaults.LeakySlope) }
func (l LeakyReLU) of(x *gorgonia.Node) *gorgonia.Node { return ops.ReLU(x, l.slope()) }

// Tanh is the hyperbolic tangent.
type Tanh struct{}

// Build implements Layer.
func (t Tanh) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate("tanh", 0, x, t)
}

func (Tanh) of(x *gorgonia.Node) *gorgonia.Node { return ops.Tanh(x) }

// Sigmoid is 1/(1 + e⁻ˣ).
type Sigmoid struct{}

// Build implements Layer.
func (s Sigmoid) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate("sigmoid", 0, x, s)
}

func (Sigmoid) of(x *gorgonia.Node) *gorgonia.Node { return ops.Sigmoid(x) }

// GELU is x·Φ(x), not its approximation by tanh.
type GELU struct{}

// Build implements Layer.
func (g GELU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate("gelu", 0, x, g)
}

func (GELU) of(x *gorgonia.Node) *gorgonia.Node { return ops.Mul(x, ops.NormalCDF(x)) }
