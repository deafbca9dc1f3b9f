package onnxwrite

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A value is a tensor of the ONNX graph. A trace's images have their channels last, and ONNX's convolutions want them
// first. An image stays as the op before it left it, until one needs it the other way.
type value struct {
	name          string
	channelsFirst bool
}

// axis returns the place in the value of an axis of its node.
func (v value) axis(i int) int {
	if v.channelsFirst {
		return [4]int{0, 2, 3, 1}[i]
	}
	return i
}

// A form is a node in one arrangement of its elements.
type form struct {
	node        *ops.Node
	arrangement string
}

// once adds a form to the graph, unless it is there already.
func (t *translator) once(n *ops.Node, arrangement string, add func() string) string {
	f := form{n, arrangement}
	if t.done[f] == "" {
		t.done[f] = add()
	}
	return t.done[f]
}

// value translates a node and all that it needs.
func (t *translator) value(n *ops.Node) value {
	v, known := t.values[n]
	if known {
		return v
	}
	defer func(outer string) { t.layer = outer }(t.layer)
	t.layer = t.layerOf[n]
	if t.perRow[n] {
		v = t.op(n, ops.Children(n))
	} else {
		v = value{name: t.floats(t.names[n], t.evaluate(n), n.Shape()...)}
	}
	t.values[n] = v
	return v
}

// plain returns a node as the trace has it.
func (t *translator) plain(n *ops.Node) string {
	v := t.value(n)
	if !v.channelsFirst {
		return v.name
	}
	return t.once(n, "last", func() string { return t.transpose(v.name, 0, 2, 3, 1) })
}

// image returns a node with its channels first. One with fewer than four axes is taken as the last axes of an image.
func (t *translator) image(n *ops.Node) string {
	shape := slices.Concat(slices.Repeat([]int{1}, 4-n.Dims()), n.Shape())
	if !t.perRow[n] {
		return t.rearranged(n, shape, []int{0, 3, 1, 2}, shape[0], shape[3], shape[1], shape[2])
	}
	v := t.value(n)
	if v.channelsFirst {
		return v.name
	}
	return t.once(n, "first", func() string { return t.transpose(v.name, 0, 3, 1, 2) })
}

// as returns a node in the arrangement of another value.
func (t *translator) as(like value, n *ops.Node) string {
	if like.channelsFirst {
		return t.image(n)
	}
	return t.plain(n)
}

// rearranged views a constant in one shape, reorders those axes, and stores it in another shape.
func (t *translator) rearranged(n *ops.Node, view, axes []int, shape ...int) string {
	return t.once(n, fmt.Sprint(view, axes), func() string {
		numbers, moved := t.evaluate(n), make([]float32, ops.Size(view))
		for i := range moved {
			from, rest := 0, i
			for _, axis := range slices.Backward(axes) {
				from, rest = from+rest%view[axis]*ops.Size(view[axis+1:]), rest/view[axis]
			}
			moved[i] = numbers[from]
		}
		return t.floats(t.names[n], moved, shape...)
	})
}

// evaluate returns the elements of a constant, by the definitions of the ops.
func (t *translator) evaluate(n *ops.Node) []float32 {
	if numbers, known := t.numbers[n]; known {
		return numbers
	}
	if t.perRow[n] || ops.Of(n) == nil {
		panic(fmt.Errorf("layer %s has weights that are neither parameters nor made of them", t.layer))
	}
	var inputs []gorgonia.Value
	if _, fill := ops.Of(n).(ops.Fill); !fill {
		for _, child := range ops.Children(n) {
			inputs = append(inputs, ops.ValueOf(t.evaluate(child), child.Shape()))
		}
	}
	result, err := n.Op().Do(inputs...)
	if err == nil {
		t.numbers[n], err = ops.Elements[float32](result)
	}
	if err != nil {
		panic(fmt.Errorf("layer %s: %w", t.layer, err))
	}
	return t.numbers[n]
}
