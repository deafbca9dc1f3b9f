package onnx

import (
	"math"
	"slices"

	"github.com/gengap/gengap/nn"
)

// activation returns the operator of a layer. A nil layer is for a function that is read only as a part of another.
func activation(layer nn.Layer) operator {
	return func(n *node) *value {
		x := n.row(0)
		return x.after(n.add(&step{layer: layer}, x.step.shape, x.step))
	}
}

func leakyReLU(n *node) *value {
	slope := n.float("alpha", 0.01)
	require(slope >= 0 && finite(slope), "its alpha is %v", slope)
	if slope == 0 {
		return activation(nn.ReLU{})(n)
	}
	return activation(nn.LeakyReLU{Slope: slope})(n)
}

func gelu(n *node) *value {
	n.choice("approximate", "none")
	return activation(nn.GELU{})(n)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat32 }

// near reports whether a constant is a formula's, but for its rounding to float32.
func near(x, exact float64) bool { return math.Abs(x-exact) <= 3e-7*math.Abs(exact) }

func hardSigmoid(n *node) *value {
	slope, offset := n.float("alpha", 0.2), n.float("beta", 0.5)
	require(slope > 0 && offset != 0 && finite(slope) && finite(offset), "its alpha must be positive, and its beta not 0")
	if near(slope, 1.0/6) && offset == 0.5 {
		return activation(nn.HardSigmoid{})(n)
	}
	return activation(nn.HardSigmoid{Slope: slope, Offset: offset})(n)
}

func clip(n *node) *value {
	x, bounds := n.row(0), []float64{n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32)}
	for i := range bounds {
		if n.has(i + 1) {
			bounds[i] = n.constant(i + 1).scalar()
		}
	}
	low, high := max(bounds[0], -math.MaxFloat32), min(bounds[1], math.MaxFloat32)
	require(low < high, "its bounds are %v and %v", low, high)
	switch {
	case low == 0 && float32(high) == math.MaxFloat32:
		return activation(nn.ReLU{})(n)
	case low != 0 || high != 6:
		return activation(nn.Clip{Min: low, Max: high})(n)
	case slices.Equal(x.step.scale, []float64{1}) && slices.Equal(x.step.shift, []float64{3}): // Keras's hard sigmoid
		return x.after(n.scaled(n.add(&step{layer: nn.HardSigmoid{}}, x.step.shape, x.step.inputs[0]), 6))
	}
	return activation(nn.ReLU6{})(n)
}

func (c *converter) scaled(s *step, factor float64) *step {
	return c.add(&step{scale: []float64{factor}}, s.shape, s)
}

// unscaled goes back over steps that treat all numbers alike, so that s = scale·from + shift.
func unscaled(s *step) (from *step, scale, shift float64) {
	from, scale = s, 1
	for len(from.scale) == 1 && len(from.shift) <= 1 {
		if from.shift != nil {
			shift += scale * from.shift[0]
		}
		scale *= from.scale[0]
		from = from.inputs[0]
	}
	return from, scale, shift
}

// gated returns the step for x·gate if that is a multiple of an activation that ONNX spells out, and otherwise nil.
//
//	SiLU(u) = u·sigmoid(u)    HardSwish(u) = u·HardSigmoid(u)    GELU(u) = u·(1 + erf(u/√2))/2
func (c *converter) gated(x, gate *step) *step {
	f, scale, shift := unscaled(gate)
	if len(f.inputs) != 1 {
		return nil
	}
	u, outer := multipleOf(x)
	v, inner := multipleOf(f.inputs[0])
	var layer nn.Layer
	switch {
	case u != v:
		return nil
	case f.layer == nn.Sigmoid{} && shift == 0 && inner == 1:
		layer = nn.SiLU{}
	case f.layer == nn.HardSigmoid{} && shift == 0 && inner == 1:
		layer = nn.HardSwish{}
	case f.is("Erf") && near(math.Abs(inner), 1/math.Sqrt2) && near(scale*math.Copysign(1, inner), shift): // erf is odd
		layer, scale = nn.GELU{}, 2*shift
	default:
		return nil
	}
	return c.scaled(c.add(&step{layer: layer}, u.shape, u), outer*scale)
}

// multipleOf is unscaled for steps with no shift.
func multipleOf(s *step) (from *step, factor float64) {
	for from, factor = s, 1; len(from.scale) == 1 && from.shift == nil; from = from.inputs[0] {
		factor *= from.scale[0]
	}
	return from, factor
}
