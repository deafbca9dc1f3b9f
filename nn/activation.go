package nn

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// An activation is a layer that applies one function to every number.
type activation interface {
	function() kind.Activation
}

// defineActivation declares the kind of the layers of type T.
func defineActivation[T activation](name string) string {
	return kind.Define(name, kind.Properties{Activation: func(s kind.Settings) kind.Activation {
		options, _ := s.Options.(T) // the zero value has the defaults
		return options.function()
	}})
}

// activate builds an activation of a kind.
func (b *Builder) activate(name string, a activation, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(name, kind.Settings{Options: a}, x, func(string) (*gorgonia.Node, error) {
		return a.function().Apply(x), nil
	})
}

// ReLU is max(x, 0). Its derivative at 0 is 0.
type ReLU struct{}

var reluKind = defineActivation[ReLU]("relu")

// Build implements Layer.
func (r ReLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(reluKind, r, x)
}

func (ReLU) function() kind.Activation { return rectifier(0) }

// rectifier is x above 0, and slope·x elsewhere.
func rectifier(slope float64) kind.Activation {
	apply := func(x *gorgonia.Node) *gorgonia.Node { return ops.ReLU(x, slope) }
	return kind.PiecewiseLinear(apply, kind.Piece{Slope: slope, End: 0}, kind.Piece{Slope: 1, End: math.Inf(1)})
}

// LeakyReLU is x where x is positive, and Slope·x elsewhere.
type LeakyReLU struct {
	Slope float64 // default 0.01
}

// The slope has a field of its own in measures.Layer, so it is read from there.
var leakyKind = kind.Define("leakyrelu", kind.Properties{
	Activation: func(s kind.Settings) kind.Activation { return rectifier(s.Slope) },
})

// Build implements Layer.
func (l LeakyReLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(leakyKind, kind.Settings{Slope: l.slope(), Options: l}, x, func(string) (*gorgonia.Node, error) {
		return l.function().Apply(x), nil
	})
}

func (l LeakyReLU) slope() float64            { return cmp.Or(l.Slope, defaults.LeakySlope) }
func (l LeakyReLU) function() kind.Activation { return rectifier(l.slope()) }

// Tanh is the hyperbolic tangent.
type Tanh struct{}

var tanhKind = defineActivation[Tanh]("tanh")

// Build implements Layer.
func (t Tanh) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(tanhKind, t, x)
}

func (Tanh) function() kind.Activation {
	return kind.Activation{Apply: ops.Tanh, MaxSlope: 1, MaxAbs: math.Tanh}
}

// Sigmoid is 1/(1 + e⁻ˣ).
type Sigmoid struct{}

var sigmoidKind = defineActivation[Sigmoid]("sigmoid")

// Build implements Layer.
func (s Sigmoid) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(sigmoidKind, s, x)
}

func (Sigmoid) function() kind.Activation {
	return kind.Activation{
		Apply:    ops.Sigmoid,
		MaxSlope: 0.25,
		AtZero:   0.5,
		MaxAbs:   func(r float64) float64 { return 1 / (1 + math.Exp(-r)) },
	}
}

// GELU is x·Φ(x), not its approximation by tanh.
type GELU struct{}

var geluKind = defineActivation[GELU]("gelu")

// Build implements Layer.
func (g GELU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(geluKind, g, x)
}

func (GELU) function() kind.Activation {
	return kind.Activation{
		Apply:    ops.GELU,
		MaxSlope: 1.128905, // just above the slope at √2, which is the steepest
		MaxAbs:   func(r float64) float64 { return r },
	}
}
