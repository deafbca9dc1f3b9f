package onnx

import (
	"math"

	"github.com/gengap/gengap/nn"
)

func (n *node) epsilon() float64 {
	epsilon := n.float("epsilon", 1e-5)
	require(epsilon > 0 && finite(epsilon), "its epsilon is %v", epsilon)
	return epsilon
}

// alongChannels returns an input with a number for each index of x's axis 1, shaped to broadcast over x.
func (n *node) alongChannels(i int, x *value) *value {
	require(len(x.shape) > 1, "its input has the shape %v", x.shape)
	return n.constant(i).withShape(append([]int{x.shape[1]}, padded(nil, len(x.shape)-2)...))
}

func batchNorm(n *node) *value {
	x := n.row(0)
	require(n.int("training_mode", 0) == 0 && len(n.at.GetOutput()) == 1, "it is in training mode; export the network after model.eval()")
	require(n.int("spatial", 1) == 1, "only spatial=1 is read")
	layer := nn.BatchNorm{Epsilon: n.epsilon()}
	if kept := n.float("momentum", 0.9); kept >= 0 && kept < 1 { // ONNX gives the weight of the old average
		layer.Momentum = max(math.Round(1e6*(1-kept))/1e6, 1e-6)
	}
	scale, shift, mean, variance := n.alongChannels(1, x), n.alongChannels(2, x), n.alongChannels(3, x), n.alongChannels(4, x)
	if channels := x.step.shape[0]; x.index == nil && x.shape[0] == 1 && x.shape[1] == channels {
		n.spend(4 * channels)
		flat := func(v *value) *value { return v.withShape([]int{channels}) }
		params := map[string]*value{"weight": flat(scale), "bias": flat(shift), "running_mean": flat(mean), "running_var": flat(variance)}
		return x.after(n.add(&step{layer: layer, params: params}, x.step.shape, x.step))
	}
	// Its channels are not ours, as after an image has been flattened. So only its formula is kept.
	gain := n.combined(scale, variance, func(s, v float64) float64 { return s / math.Sqrt(v+layer.Epsilon) })
	return n.plus(n.times(n.plus(x, n.times(mean, scalarOf(-1))), gain), shift)
}

// standardised adds a normalisation whose scale is 1 and whose shift is 0. The file's are folded into those later.
func (c *converter) standardised(x *value, layer nn.Layer) *value {
	shape := x.step.shape[:1]
	params := map[string]*value{"weight": c.broadcast(scalarOf(1), shape), "bias": c.broadcast(scalarOf(0), shape)}
	return x.after(c.add(&step{layer: layer, params: params}, x.step.shape, x.step))
}

func layerNorm(n *node) *value {
	n.skip("stash_type")
	x := n.row(0)
	axis := axisOf(n.int("axis", -1), len(x.shape))
	n.checkWithinRow(x, axis)
	require(len(x.step.shape) == 1 && sizeOf(x.shape[axis:]) == x.size() || axis == 3 && n.channelsLast(x),
		"it is read only over a flat row, or over the channels of an image")
	y := n.times(n.standardised(x, nn.LayerNorm{Epsilon: n.epsilon()}), n.constant(1))
	if n.has(2) {
		return n.plus(y, n.constant(2))
	}
	return y
}

// instanceNorm also reads PyTorch's group normalisation, which is this on a view with a channel for each group.
func instanceNorm(n *node) *value {
	x := n.row(0)
	require(len(x.shape) > 2 && x.shape[0] == 1 && x.index == nil && x.step.shape[0]%x.shape[1] == 0, "it is read only over groups of channels")
	y := n.standardised(x, nn.GroupNorm{Groups: x.shape[1], Epsilon: n.epsilon()})
	return n.plus(n.times(y, n.alongChannels(1, x)), n.alongChannels(2, x))
}

func groupNorm(n *node) *value {
	n.skip("stash_type")
	x, groups := n.row(0), n.int("num_groups", 0)
	require(len(x.shape) > 1 && groups > 0 && x.shape[1]%groups == 0 && x.shape[0] == 1 && x.index == nil && x.step.shape[0]%groups == 0,
		"it is read only over groups of channels")
	y := n.standardised(x, nn.GroupNorm{Groups: groups, Epsilon: n.epsilon()})
	if n.opset < 21 { // the scale and the shift were those of a group
		y = y.withShape([]int{1, groups, x.size() / groups})
	}
	return n.plus(n.times(y, n.alongChannels(1, y)), n.alongChannels(2, y)).withShape(x.shape)
}
