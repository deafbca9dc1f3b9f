package nn

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
)

// This file has the activations of MobileNets and EfficientNets.

// SiLU is x·sigmoid(x), which is also called swish.
type SiLU struct{}

var siluKind = defineActivation[SiLU]("silu")

// Build implements Layer.
func (s SiLU) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(siluKind, s, x)
}

func (SiLU) function() kind.Activation {
	return kind.Activation{
		Apply:    func(x *gorgonia.Node) *gorgonia.Node { return ops.Mul(x, ops.Sigmoid(x)) },
		MaxSlope: 1.09984,
		MaxAbs:   func(r float64) float64 { return r },
	}
}

// Clip limits x to Min … Max, and is also called hard tanh. Its derivative at both ends is 0.
type Clip struct{ Min, Max float64 }

var clipKind = defineActivation[Clip]("clip")

// Build implements Layer.
func (c Clip) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	if !(-math.MaxFloat32 <= c.Min && c.Min < c.Max && c.Max <= math.MaxFloat32) {
		return nil, fmt.Errorf("a Clip needs a Min below its Max, both finite in float32, and not %v and %v", c.Min, c.Max)
	}
	return b.activate(clipKind, c, x)
}

func (c Clip) function() kind.Activation { return ramp(1, 0, c.Min, c.Max) }

// ramp is slope·x + offset, limited to low … high. The slope is positive.
func ramp(slope, offset, low, high float64) kind.Activation {
	apply := func(x *gorgonia.Node) *gorgonia.Node { return ops.Clip(ops.Affine(x, slope, offset), low, high) }
	return kind.PiecewiseLinear(apply,
		kind.Piece{Intercept: low, End: (low - offset) / slope},
		kind.Piece{Slope: slope, Intercept: offset, End: (high - offset) / slope},
		kind.Piece{Intercept: high, End: math.Inf(1)})
}

// ReLU6 limits x to 0 … 6.
type ReLU6 struct{}

// The underscore keeps the names of its layers apart from those of the 61st ReLU and later.
var relu6Kind = defineActivation[ReLU6]("relu6_")

// Build implements Layer.
func (r ReLU6) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(relu6Kind, r, x)
}

func (ReLU6) function() kind.Activation { return ramp(1, 0, 0, 6) }

// HardSigmoid is Slope·x + Offset, limited to 0 … 1.
type HardSigmoid struct {
	Slope  float64 // default 1/6, as in PyTorch
	Offset float64 // default 0.5
}

var hardSigmoidKind = defineActivation[HardSigmoid]("hardsigmoid")

// Build implements Layer.
func (h HardSigmoid) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	if !(h.Slope >= 0 && max(h.Slope, math.Abs(h.Offset)) <= math.MaxFloat32) {
		return nil, fmt.Errorf("a HardSigmoid needs a positive Slope and a finite Offset, not %v and %v", h.Slope, h.Offset)
	}
	return b.activate(hardSigmoidKind, h, x)
}

func (h HardSigmoid) function() kind.Activation {
	return ramp(cmp.Or(h.Slope, 1.0/6), cmp.Or(h.Offset, 0.5), 0, 1)
}

// HardSwish is x times the default HardSigmoid of x.
type HardSwish struct{}

var hardSwishKind = defineActivation[HardSwish]("hardswish")

// Build implements Layer.
func (h HardSwish) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.activate(hardSwishKind, h, x)
}

func (HardSwish) function() kind.Activation {
	return kind.Activation{
		Apply:    func(x *gorgonia.Node) *gorgonia.Node { return ops.Mul(x, HardSigmoid{}.function().Apply(x)) },
		MaxSlope: 1.5, // just below 3
		MaxAbs:   func(r float64) float64 { return r },
	}
}
