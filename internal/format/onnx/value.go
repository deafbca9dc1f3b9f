package onnx

import (
	"slices"

	"github.com/gengap/gengap/internal/fault/limit"
)

// A value is what a name in the file stands for: a constant, or a view of a step's output for one row.
// Values share their slices, and so are never changed.
type value struct {
	shape []int // as ONNX has it, with 1 for the batch

	data    []float64 // of a constant
	integer bool
	narrow  bool   // it was stored in fewer than 32 bits
	name    string // of the stored tensor that a constant came from

	step *step
	// index gives each number's place in the step's output, in PyTorch's layout. It is nil if the orders are the same.
	index []int

	label   bool     // it is the class with the largest of the step's scores
	classes []string // the names of those classes, or the texts of a constant
}

func (v *value) size() int { return sizeOf(v.shape) }

// place returns where in the step's output the i-th number lies.
func (v *value) place(i int) int {
	if v.index == nil {
		return i
	}
	return v.index[i]
}

// withShape returns the same numbers in the same order.
func (v *value) withShape(shape []int) *value {
	require(sizeOf(shape) == v.size(), "the shape %v cannot become %v", v.shape, shape)
	w := *v
	w.shape = shape
	return &w
}

// after returns the same view of another step, which keeps each number in its place.
func (v *value) after(s *step) *value { return &value{shape: v.shape, index: v.index, step: s} }

// ints returns a short constant's whole numbers. Those beyond an int32 mean "to the end".
func (v *value) ints() []int {
	require(v.step == nil && len(v.data) <= 2*maxAxes, "it needs a short list of constants")
	whole := make([]int, len(v.data))
	for i, x := range v.data {
		whole[i] = int(max(-maxSide, min(x, maxSide)))
	}
	return whole
}

func (v *value) scalar() float64 {
	require(len(v.data) == 1, "it needs a single constant")
	return v.data[0]
}

const (
	maxAxes = 8
	maxSide = 1<<31 - 1
)

// sizeOf returns the number of elements in a shape, which must be a sound one.
func sizeOf(shape []int) int {
	require(len(shape) <= maxAxes, "a tensor has %d axes, and the limit is %d", len(shape), maxAxes)
	size, sides := 1, 1.0
	for _, side := range shape {
		if side < 0 {
			refuse("a tensor has the shape %v", shape)
		}
		size, sides = size*side, sides*float64(max(side, 1))
	}
	check(limit.Parameters.CheckSize("a tensor", sides))
	return size
}

// A file may have this many numbers worked out, and some more for each that it holds. So a small one cannot ask for much.
const (
	freeNumbers     = 24_000_000
	copiesOfWeights = 6
)

// hold counts numbers that the file really has.
func (c *converter) hold(numbers int) {
	c.held += int64(numbers)
	c.allowance += copiesOfWeights * int64(numbers)
}

// spend counts work on so many numbers.
func (c *converter) spend(numbers int) {
	c.allowance -= int64(numbers)
	require(c.allowance >= 0, "it would make far more numbers than the file holds")
}

func allocate[T float64 | int](c *converter, size int) []T {
	c.spend(size)
	if size > 1<<20 {
		check(limit.CheckMemory("it", 8*float64(size)))
	}
	return make([]T, size)
}

// stridesOf returns how far apart neighbours lie along each axis, in row-major order.
func stridesOf(shape []int) []int {
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = sizeOf(shape[axis+1:])
	}
	return strides
}

// walk visits the elements of a shape in row-major order. It gives each one's number, and
// offset + Σ coordinate·stride.
func walk(shape, strides []int, offset int, visit func(i, at int)) {
	coordinates := make([]int, len(shape))
	for i := range sizeOf(shape) {
		visit(i, offset)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			coordinates[axis]++
			offset += strides[axis]
			if coordinates[axis] < shape[axis] {
				break
			}
			offset -= coordinates[axis] * strides[axis]
			coordinates[axis] = 0
		}
	}
}

// strided returns the elements of v that walk visits. Transposing, slicing and broadcasting are all of this form.
func (c *converter) strided(v *value, shape, strides []int, offset int) *value {
	w := &value{shape: shape, integer: v.integer, name: v.name, step: v.step}
	if v.step == nil {
		w.data = allocate[float64](c, w.size())
		walk(shape, strides, offset, func(i, at int) { w.data[i] = v.data[at] })
		return w
	}
	index := allocate[int](c, w.size())
	walk(shape, strides, offset, func(i, at int) { index[i] = v.place(at) })
	w.index = unlessInOrder(index)
	return w
}

func unlessInOrder(index []int) []int {
	for i, at := range index {
		if i != at {
			return index
		}
	}
	return nil
}

func (c *converter) transposed(v *value, order ...int) *value {
	return c.strided(v, pick(v.shape, order), pick(stridesOf(v.shape), order), 0)
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = from[at]
	}
	return picked
}

// padded puts axes of length 1 before a shape, until it has so many.
func padded(shape []int, axes int) []int {
	return append(slices.Repeat([]int{1}, max(0, axes-len(shape))), shape...)
}

// broadcastShape returns the shape that two have together, by NumPy's rules.
func broadcastShape(a, b []int) []int {
	shape, other := padded(a, len(b)), padded(b, len(a))
	for axis, side := range other {
		require(side == shape[axis] || side == 1 || shape[axis] == 1, "the shapes %v and %v do not fit", a, b)
		if side != 1 {
			shape[axis] = side
		}
	}
	return shape
}

// broadcastStrides returns the strides that repeat a shape's elements to fill one with so many axes.
func broadcastStrides(shape []int, axes int) []int {
	shape = padded(shape, axes)
	strides := stridesOf(shape)
	for axis, side := range shape {
		if side == 1 {
			strides[axis] = 0
		}
	}
	return strides
}

func (c *converter) broadcast(v *value, shape []int) *value {
	if v.size() == sizeOf(shape) {
		return v.withShape(shape)
	}
	return c.strided(v, shape, broadcastStrides(v.shape, len(shape)), 0)
}

// axisOf counts an axis from the start.
func axisOf(axis, axes int) int {
	require(-axes <= axis && axis < axes, "there is no axis %d among %d", axis, axes)
	return (axis + axes) % axes
}
