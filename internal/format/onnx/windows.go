package onnx

import (
	"slices"

	"github.com/gengap/gengap/nn"
)

// This file has the operators on images.

// image refuses a view unless it is [1, channels, height, width] of a step with that very shape.
func (c *converter) image(x *value) {
	require(len(x.shape) == 4 && x.shape[0] == 1, "only two-dimensional images are read, and its input has the shape %v", x.shape)
	require(len(c.data.Shape) == 3, "it takes images, and the data's rows are flat; give the data its shape")
	require(x.index == nil && slices.Equal(x.shape[1:], x.step.shape),
		"its input, of shape %v, is a rearrangement of one of shape %v, which no layer makes", x.shape[1:], x.step.shape)
}

// channelsLast reports whether a view is [1, height, width, channels] of an image.
func (c *converter) channelsLast(x *value) bool {
	if len(x.step.shape) != 3 {
		return false
	}
	last := c.transposed(whole(x.step), 0, 2, 3, 1)
	return slices.Equal(x.shape, last.shape) && slices.Equal(x.index, last.index)
}

// A window slides over the rows and columns of an image.
type window struct {
	size, stride, dilation [2]int
	pads                   [4]int // top, left, bottom, right
	ceil                   bool
}

// window reads a node's attributes. size is that of its filters, if it has any.
func (n *node) window(x *value, size ...int) (w window) {
	pair := func(name string, otherwise ...int) [2]int {
		list := n.ints(name, otherwise...)
		require(len(list) == 2 && slices.Min(list) > 0 && slices.Max(list) <= 1<<14, "its %s are %v", name, list)
		return [2]int(list)
	}
	w.size, w.stride, w.dilation = pair("kernel_shape", size...), pair("strides", 1, 1), pair("dilations", 1, 1)
	require(size == nil || w.size == [2]int(size), "its kernel_shape is not that of its filters")
	pads, rule := n.ints("pads", 0, 0, 0, 0), n.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
	require(len(pads) == 4 && slices.Min(pads) >= 0, "its pads are %v", pads)
	for axis, side := range x.shape[2:] {
		total := max(0, (side-1)/w.stride[axis]*w.stride[axis]+w.extent(axis)-side)
		switch rule {
		case "NOTSET":
			w.pads[axis], w.pads[axis+2] = pads[axis], pads[axis+2]
		case "SAME_UPPER":
			w.pads[axis], w.pads[axis+2] = total/2, total-total/2
		case "SAME_LOWER":
			w.pads[axis], w.pads[axis+2] = total-total/2, total/2
		}
	}
	return w
}

func (w window) extent(axis int) int { return (w.size[axis]-1)*w.dilation[axis] + 1 }

// absorb takes over the zeros of a Pad node, if x is one's output, and returns what the window then reads.
func (w *window) absorb(x *step) *step {
	if !x.is("Pad") || x.layer != nil {
		return x
	}
	for i, pad := range x.pads {
		w.pads[i] += pad
	}
	return x.inputs[0]
}

// over returns the shape of the output, for an input's.
func (w window) over(channels int, in []int) []int {
	out := []int{channels}
	for axis, side := range in[1:] {
		before, after := w.pads[axis], w.pads[axis+2]
		room := side + before + after - w.extent(axis)
		require(room >= 0 && max(before, after) <= max(side, w.extent(axis)), "its window and padding do not fit an image of shape %v", in)
		count := room/w.stride[axis] + 1
		if w.ceil && room%w.stride[axis] > 0 && count*w.stride[axis] < side+before {
			count++
		}
		out = append(out, count)
	}
	return out
}

// brief gives a pair as one number if it can, as a person would write the layer.
func brief(pair [2]int) (both int, each [2]int) {
	if pair[0] == pair[1] {
		return pair[0], each
	}
	return 0, pair
}

func (w window) briefPads() (all int, each [4]int) {
	if p := w.pads[0]; w.pads == [4]int{p, p, p, p} {
		return p, each
	}
	return 0, w.pads
}

func conv(n *node) *value {
	x, weight := n.row(0), n.constant(1)
	require(len(weight.shape) == 4 && len(x.shape) == 4, "only two-dimensional convolutions are read")
	w, groups, out := n.window(x, weight.shape[2:]...), n.int("group", 1), weight.shape[0]
	require(groups > 0 && out%groups == 0 && weight.shape[1]*groups == x.shape[1], "filters of shape %v do not fit %d channels in %d groups", weight.shape, x.shape[1], groups)
	var y *value
	if x.size() == x.shape[1] && len(x.step.shape) == 1 && w.size == [2]int{1, 1} && w.pads == [4]int{} && groups == 1 { // after a global pooling
		y = n.dense(x.withShape([]int{1, x.size()}), weight.withShape(weight.shape[:2]), true).withShape([]int{1, out, 1, 1})
	} else {
		n.image(x)
		in, layer := w.absorb(x.step), nn.Conv{Out: out}
		layer.Size, layer.Sizes = brief(w.size)
		layer.Stride, layer.Strides = brief(w.stride)
		layer.Pad, layer.Pads = w.briefPads()
		if w.dilation != [2]int{1, 1} {
			layer.Dilation, layer.Dilations = brief(w.dilation)
		}
		if groups > 1 {
			layer.Groups = groups
		}
		n.spend(len(weight.data)) // each layer that shares them gets a copy
		y = whole(n.add(&step{layer: layer, params: map[string]*value{"weight": weight}}, w.over(out, in.shape), in))
	}
	if !n.has(2) {
		return y
	}
	// The bias is set at once: laying it over the whole output would take far longer.
	y.step.params["bias"] = n.constant(2).withShape([]int{out})
	return y
}

// poolWindow returns a pooling's input and window.
func (n *node) poolWindow() (*step, window) {
	x := n.row(0)
	n.image(x)
	w := n.window(x)
	w.ceil = n.int("ceil_mode", 0) != 0
	require(w.dilation == [2]int{1, 1}, "a pooling with dilations is not read")
	return x.step, w
}

// pool adds the layer that has a window's sizes.
func (c *converter) pool(in *step, w window, layer func(sizes nn.AvgPool) nn.Layer) *value {
	require(max(w.pads[0], w.pads[2]) < w.size[0] && max(w.pads[1], w.pads[3]) < w.size[1], "its padding is as wide as its window")
	p := nn.AvgPool{Ceil: w.ceil}
	p.Size, p.Sizes = brief(w.size)
	p.Stride, p.Strides = brief(w.stride)
	p.Pad, p.Pads = w.briefPads()
	return whole(c.add(&step{layer: layer(p)}, w.over(in.shape[0], in.shape), in))
}

func maxPool(n *node) *value {
	n.skip("storage_order") // of the indices, which no node may read
	in, w := n.poolWindow()
	// A pooling's own padding never wins, and zeros can. They are the same after a ReLU, as in Keras's ResNets.
	if in.is("Pad") && !w.ceil && (in.inputs[0].layer == nn.ReLU{} || in.inputs[0].layer == nn.ReLU6{}) {
		in = w.absorb(in)
	}
	return n.pool(in, w, func(p nn.AvgPool) nn.Layer {
		return nn.MaxPool{Size: p.Size, Sizes: p.Sizes, Stride: p.Stride, Strides: p.Strides, Pad: p.Pad, Pads: p.Pads, Ceil: p.Ceil}
	})
}

func averagePool(n *node) *value {
	in, w := n.poolWindow()
	skip := n.int("count_include_pad", 0) == 0 && w.pads != [4]int{}
	if !skip && !w.ceil {
		in = w.absorb(in)
	}
	return n.pool(in, w, func(p nn.AvgPool) nn.Layer {
		p.SkipPad = skip
		return p
	})
}

func globalPool(layer nn.Layer) operator {
	return func(n *node) *value {
		x := n.row(0)
		require(len(x.shape) > 2, "its input has the shape %v", x.shape)
		return n.poolAxes(layer, x, counting(len(x.shape))[2:], true)
	}
}

func reduce(layer nn.Layer) operator {
	return func(n *node) *value {
		n.skip("noop_with_empty_axes")
		axes := n.list("axes", 1)
		require(len(axes) > 0, "it names no axes")
		return n.poolAxes(layer, n.row(0), axes, n.int("keepdims", 1) != 0)
	}
}

// poolAxes adds a global pooling, if some axes of a view run over just the pixels of an image.
func (n *node) poolAxes(layer nn.Layer, x *value, axes []int, keepAxes bool) *value {
	var kept, dropped []int // the output's shape with and without those axes
	for axis, reduced := range marked(axes, len(x.shape)) {
		if kept = append(kept, x.shape[axis]); reduced {
			n.checkWithinRow(x, axis)
			kept[axis] = 1
		} else {
			dropped = append(dropped, x.shape[axis])
		}
	}
	y := &value{shape: dropped}
	if keepAxes {
		y.shape = kept
	}
	if y.size() == x.size() {
		return x.withShape(y.shape)
	}
	channels := x.step.shape[0]
	pixels, index := x.size()/channels, slices.Repeat([]int{-1}, channels)
	require(y.size() == channels, "only a reduction over all of an image's pixels is read")
	n.spend(x.size())
	walk(x.shape, broadcastStrides(kept, len(kept)), 0, func(i, to int) {
		if channel := x.place(i) / pixels; index[to] < 0 {
			index[to] = channel
		} else if index[to] != channel {
			refuse("only a reduction over all of an image's pixels is read")
		}
	})
	y.step, y.index = n.add(&step{layer: layer}, []int{channels}, x.step), unlessInOrder(index)
	return y
}

// subsample keeps every so many numbers along each axis. PyTorch slices one axis at a time, so it merges with a slice before it.
func (n *node) subsample(x *value, every []int) *value {
	if !slices.ContainsFunc(every, func(stride int) bool { return stride > 1 }) {
		return x
	}
	n.image(x)
	require(every[0] == 1 && every[1] == 1, "only slices that keep every n-th pixel are read")
	in, w := x.step, window{size: [2]int{1, 1}, dilation: [2]int{1, 1}, stride: [2]int(every[2:])}
	if earlier, ok := in.layer.(nn.AvgPool); ok && in.is("Slice") {
		in, w.stride = in.inputs[0], [2]int{w.stride[0] * earlier.Strides[0], w.stride[1] * earlier.Strides[1]}
	}
	require(max(w.stride[0], w.stride[1]) <= 1<<14, "its steps are %v", w.stride)
	return n.pool(in, w, func(p nn.AvgPool) nn.Layer {
		if p.Stride > 0 {
			return nn.Subsample{Stride: p.Stride}
		}
		return p
	})
}

// pad adds channels of zeros, or pixels of zeros that a window after it must absorb.
func pad(n *node) *value {
	x, pads := n.row(0), n.list("pads", 1)
	n.choice("mode", "constant")
	require(n.float("value", 0) == 0 && (!n.has(2) || n.constant(2).scalar() == 0), "only a padding with zeros is read")
	require(!n.has(3) && len(pads) == 2*len(x.shape), "it must list the pads of every axis")
	if !slices.ContainsFunc(pads, func(p int) bool { return p != 0 }) {
		return x
	}
	if (x.index != nil || !slices.Equal(x.shape, whole(x.step).shape)) && n.channelsLast(x) {
		return n.transposed(n.padImage(x.step, pick(pads, []int{0, 3, 1, 2, 4, 7, 5, 6})), 0, 2, 3, 1)
	}
	n.image(x)
	return n.padImage(x.step, pads)
}

func (c *converter) padImage(in *step, pads []int) *value {
	require(slices.Min(pads) == 0 && pads[0]+pads[4] == 0 && slices.Max(pads) <= 1<<14, "its pads are %v", pads)
	shape := []int{in.shape[0] + pads[1] + pads[5], in.shape[1] + pads[2] + pads[6], in.shape[2] + pads[3] + pads[7]}
	if shape[0] == in.shape[0] {
		return whole(c.add(&step{pads: [4]int{pads[2], pads[3], pads[6], pads[7]}}, shape, in))
	}
	require(slices.Equal(shape[1:], in.shape[1:]) && pads[1] == (pads[1]+pads[5])/2, "channels can only be added alone, half on each side")
	layer := nn.Subsample{Out: shape[0], Stride: 1}
	if earlier, ok := in.layer.(nn.Subsample); ok && earlier.Out == 0 {
		in, layer.Stride = in.inputs[0], earlier.Stride
	}
	return whole(c.add(&step{layer: layer}, shape, in))
}

// joinChannels adds the step that puts the steps of a node's inputs end to end.
func (n *node) joinChannels() *step {
	shape := slices.Clone(n.inputs[0].step.shape)
	shape[0] = 0
	var parts []*step
	for _, x := range n.inputs {
		require(slices.Equal(x.step.shape[1:], shape[1:]), "it joins images of different sizes")
		parts = append(parts, x.step)
		shape[0] += x.step.shape[0]
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return n.add(&step{join: nn.JoinConcat}, shape, parts...)
}
