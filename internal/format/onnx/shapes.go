package onnx

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
)

// This file has the operators that make constants, or move numbers without changing them.

func listOf(whole []int) *value {
	return &value{shape: []int{len(whole)}, data: convert[float64](whole), integer: true}
}

func scalarOf(x float64) *value { return &value{data: []float64{x}} }

func literal(n *node) *value {
	switch {
	case n.unread["value_int"] != nil:
		return listOf([]int{n.int("value_int", 0)}).withShape(nil)
	case n.unread["value_ints"] != nil:
		return listOf(n.ints("value_ints"))
	case n.unread["value_float"] != nil:
		return scalarOf(n.float("value_float", 0))
	case n.unread["value_floats"] != nil:
		return n.floats("value_floats")
	}
	a := n.attribute("value", onnxpb.AttributeProto_TENSOR)
	require(a != nil, "it holds no dense numbers")
	v := n.stored(a.GetT())
	v.name = shortened(n.at.GetOutput()[0])
	return v
}

func filled(n *node) *value {
	fill := scalarOf(0)
	if a := n.attribute("value", onnxpb.AttributeProto_TENSOR); a != nil {
		fill = n.stored(a.GetT())
	}
	return n.broadcast(&value{data: []float64{fill.scalar()}, integer: fill.integer}, n.constant(0).ints())
}

// fullShape returns a value's shape with the batch that the file was written for.
func (c *converter) fullShape(v *value) []int {
	shape := slices.Clone(v.shape)
	if v.step != nil && c.rows > 1 {
		shape[0] = c.rows
	}
	return shape
}

// span clamps the bounds of a range to an axis, as Python does.
func span(start, end, side, step int) (first, count int) {
	bound := func(at int) int {
		if at < 0 {
			at += side
		}
		if step < 0 {
			return max(-1, min(at, side-1))
		}
		return max(0, min(at, side))
	}
	first = bound(start)
	if step < 0 && side > 0 {
		first = max(first, 0)
	}
	return first, max(0, int(math.Ceil(float64(bound(end)-first)/float64(step))))
}

func shapeOf(n *node) *value {
	shape := n.fullShape(n.any(0))
	first, count := span(n.int("start", 0), n.int("end", len(shape)), len(shape), 1)
	return listOf(shape[first:][:count])
}

func gather(n *node) *value {
	x, indices := n.constant(0), n.constant(1)
	axis := axisOf(n.int("axis", 0), len(x.shape))
	side, inner := x.shape[axis], sizeOf(x.shape[axis+1:])
	y := &value{shape: slices.Concat(x.shape[:axis], indices.shape, x.shape[axis+1:]), integer: x.integer}
	y.data = allocate[float64](n.converter, y.size())
	for i := range y.data {
		outer, at := i/inner/len(indices.data), indices.data[i/inner%len(indices.data)]
		if !(math.Abs(at+0.5) < float64(side)) {
			refuse("the index %v lies outside an axis of length %d", at, side)
		}
		y.data[i] = x.data[(outer*side+(int(at)+side)%side)*inner+i%inner]
	}
	return y
}

func expand(n *node) *value {
	x := n.constant(0)
	return n.broadcast(x, broadcastShape(x.shape, n.constant(1).ints()))
}

// reduceProd is how exporters count the elements of a shape.
func reduceProd(n *node) *value {
	x, axes := n.constant(0), n.list("axes", 1)
	require(len(axes) == 0 || len(x.shape) == 1, "only the product of a whole tensor is read")
	n.spend(len(x.data))
	y := &value{data: []float64{1}, integer: x.integer}
	for _, factor := range x.data {
		y.data[0] *= factor
	}
	if n.int("keepdims", 1) != 0 {
		y.shape = padded(nil, len(x.shape))
	}
	require(n.int("noop_with_empty_axes", 0) == 0 || len(axes) > 0, "only the product of a whole tensor is read")
	return y
}

func identity(n *node) *value { return n.any(0) }

func dropout(n *node) *value {
	n.skip("ratio", "seed")
	require(!n.has(2) || n.constant(2).scalar() == 0, "it is in training mode; export the network after model.eval()")
	return n.numbers(0)
}

func cast(n *node) *value {
	to := onnxpb.TensorProto_DataType(n.int("to", 0))
	element, known := elementTypes[to]
	require(n.any(0).label || known && element.bytes >= 4, "a cast to %v is not read", to)
	return n.cast(element.integer)
}

func castLike(n *node) *value {
	require(!n.numbers(1).narrow, "a cast to fewer than 32 bits is not read")
	return n.cast(n.numbers(1).integer)
}

// cast keeps all of a fraction's digits, since the network is run in float32 anyway.
func (n *node) cast(integer bool) *value {
	n.skip("saturate")
	if n.any(0).label {
		return n.any(0)
	}
	x := n.numbers(0)
	require(x.step == nil || !integer, "it rounds the network's numbers to whole ones")
	y := *x
	y.narrow = false
	if y.integer = integer; integer && !x.integer {
		y.data = n.mapped(x, math.Trunc).data
	}
	return &y
}

func reshape(n *node) *value {
	x, shape, keepZeros := n.any(0), n.constant(1).ints(), n.int("allowzero", 0) != 0
	if x.label {
		return x
	}
	from := n.fullShape(n.numbers(0))
	for axis, side := range shape {
		if side == 0 && !keepZeros && axis < len(from) {
			shape[axis] = from[axis]
		}
	}
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		shape[free] = sizeOf(from) / max(1, sizeOf(shape))
	}
	if x.step != nil && n.rows > 1 {
		require(len(shape) > 0 && shape[0] == n.rows, "it works across the rows of a batch")
		shape[0] = 1
	}
	return x.withShape(shape)
}

func flatten(n *node) *value {
	x, axis := n.numbers(0), n.int("axis", 1)
	if axis != len(x.shape) {
		axis = axisOf(axis, len(x.shape))
	}
	require(x.step == nil || axis > 0 || n.rows == 1, "it works across the rows of a batch")
	return x.withShape([]int{sizeOf(x.shape[:axis]), sizeOf(x.shape[axis:])})
}

// marked says for each of so many axes whether a list has it.
func marked(list []int, axes int) []bool {
	marks := make([]bool, axes)
	for _, axis := range list {
		axis = axisOf(axis, axes)
		require(!marks[axis], "it names an axis twice")
		marks[axis] = true
	}
	return marks
}

func squeeze(n *node) *value {
	x, axes := n.numbers(0), n.list("axes", 1)
	var shape []int
	full := n.fullShape(x)
	for axis, listed := range marked(axes, len(x.shape)) {
		require(!listed || full[axis] == 1, "its axis %d has the length %d", axis, full[axis])
		if !listed && (len(axes) > 0 || full[axis] != 1) {
			shape = append(shape, x.shape[axis])
		}
	}
	return x.withShape(shape)
}

func unsqueeze(n *node) *value {
	x, axes := n.numbers(0), n.list("axes", 1)
	shape := slices.Clone(x.shape)
	for axis, listed := range marked(axes, len(x.shape)+len(axes)) {
		if listed {
			require(x.step == nil || axis > 0 || n.rows == 1, "it works across the rows of a batch")
			shape = slices.Insert(shape, axis, 1)
		}
	}
	return x.withShape(shape)
}

func counting(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func transpose(n *node) *value {
	x := n.numbers(0)
	reversed := counting(len(x.shape))
	slices.Reverse(reversed)
	order := n.ints("perm", reversed...)
	require(slices.Equal(slices.Sorted(slices.Values(order)), counting(len(x.shape))), "%v is no order of %d axes", order, len(x.shape))
	require(x.step == nil || n.rows == 1 || order[0] == 0, "it works across the rows of a batch")
	return n.transposed(x, order...)
}

func slice(n *node) *value {
	x, starts, ends, axes, steps := n.numbers(0), n.list("starts", 1), n.list("ends", 2), n.list("axes", 3), n.list("steps", 4)
	if axes == nil {
		axes = counting(len(starts))
	}
	if steps == nil {
		steps = padded(nil, len(starts))
	}
	require(len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts) && !slices.Contains(steps, 0), "its bounds do not fit together")
	marked(axes, len(x.shape)) // which refuses a repeat
	shape, strides, offset, every := slices.Clone(x.shape), stridesOf(x.shape), 0, padded(nil, len(x.shape))
	for i, axis := range axes {
		axis = axisOf(axis, len(shape))
		side := n.fullShape(x)[axis]
		first, count := span(starts[i], ends[i], side, steps[i])
		_, all := span(0, side, side, steps[i])
		require(x.step == nil || first == 0 && count == all && count > 0 && steps[i] > 0, "only slices that keep every n-th pixel are read")
		offset += first * strides[axis]
		shape[axis], strides[axis], every[axis] = count, strides[axis]*steps[i], steps[i]
	}
	if x.step != nil {
		return n.subsample(x, every)
	}
	return n.strided(x, shape, strides, offset)
}

func concat(n *node) *value {
	first := n.numbers(0)
	axis := axisOf(n.int("axis", 0), len(first.shape))
	n.checkWithinRow(first, axis)
	y := &value{shape: slices.Clone(first.shape), integer: first.integer}
	y.shape[axis] = 0
	for i := range n.inputs {
		x := n.numbers(i)
		require(len(x.shape) == len(y.shape) && slices.Equal(x.shape[:axis], y.shape[:axis]) && slices.Equal(x.shape[axis+1:], y.shape[axis+1:]),
			"the shapes %v and %v do not fit", first.shape, x.shape)
		require((x.step == nil) == (first.step == nil), "it joins constants to the network's numbers")
		y.shape[axis] += x.shape[axis]
	}
	// each calls put for number i of an input, which is number `to` of the output, and follows `before` numbers of earlier inputs.
	each := func(put func(x *value, i, to, before int)) {
		strides, start, before := stridesOf(y.shape), 0, 0
		for _, x := range n.inputs {
			walk(x.shape, strides, start*strides[axis], func(i, to int) { put(x, i, to, before) })
			start, before = start+x.shape[axis], before+x.size()
		}
	}
	if first.step == nil {
		y.data = allocate[float64](n.converter, y.size())
		each(func(x *value, i, to, _ int) { y.data[to] = x.data[i] })
		return y
	}
	y.step = n.joinChannels()
	index := allocate[int](n.converter, y.size())
	each(func(x *value, i, to, before int) { index[to] = before + x.place(i) })
	y.index = unlessInOrder(index)
	return y
}
