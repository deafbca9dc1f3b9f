package onnx

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/nn"
)

// This file has the operators that work number by number, on constants, on rows, or on one of each.

func (c *converter) mapped(x *value, f func(float64) float64) *value {
	y := &value{shape: x.shape, integer: x.integer, data: allocate[float64](c, len(x.data))}
	for i, number := range x.data {
		y.data[i] = f(number)
	}
	return y
}

// combined applies f to two constants.
func (c *converter) combined(a, b *value, f func(x, y float64) float64) *value {
	shape := broadcastShape(a.shape, b.shape)
	a, b = c.broadcast(a, shape), c.broadcast(b, shape)
	y := &value{shape: shape, integer: a.integer, data: allocate[float64](c, len(a.data))}
	for i := range y.data {
		if y.data[i] = f(a.data[i], b.data[i]); y.integer {
			y.data[i] = math.Trunc(y.data[i])
		}
	}
	return y
}

func inverse(x float64) float64 { return 1 / x }

func squareRoot(n *node) *value { return n.mapped(n.constant(0), math.Sqrt) }
func reciprocal(n *node) *value { return n.mapped(n.constant(0), inverse) }
func negate(n *node) *value     { return n.times(n.numbers(0), scalarOf(-1)) }
func multiply(n *node) *value   { return n.times(n.numbers(0), n.numbers(1)) }
func subtract(n *node) *value   { return n.plus(n.numbers(0), n.times(n.numbers(1), scalarOf(-1))) }

func sum(n *node) *value {
	y := n.numbers(0)
	for i := 1; i < len(n.inputs); i++ {
		y = n.plus(y, n.numbers(i))
	}
	return y
}

func divide(n *node) *value {
	a, b := n.numbers(0), n.constant(1)
	if a.step == nil {
		return n.combined(a, b, func(x, y float64) float64 { return x / y })
	}
	return n.times(a, n.mapped(b, inverse))
}

func (c *converter) plus(a, b *value) *value {
	switch {
	case a.step == nil && b.step == nil:
		return c.combined(a, b, func(x, y float64) float64 { return x + y })
	case a.step == nil:
		return c.plus(b, a)
	case b.step == nil:
		a, shift := c.spread(a, b)
		return a.after(c.add(&step{scale: []float64{1}, shift: shift}, a.step.shape, a.step))
	}
	require(c.aligned(a, b), "it adds rows of the shapes %v and %v, whose numbers do not lie alike", a.shape, b.shape)
	return a.withShape(broadcastShape(a.shape, b.shape)).after(c.add(&step{join: nn.JoinSum}, a.step.shape, a.step, b.step))
}

// aligned reports whether two views pair each number of one step with that in the same place of the other.
func (c *converter) aligned(a, b *value) bool {
	c.spend(len(a.index))
	return slices.Equal(a.step.shape, b.step.shape) && slices.Equal(a.index, b.index) && sizeOf(broadcastShape(a.shape, b.shape)) == a.size()
}

func (c *converter) times(a, b *value) *value {
	switch {
	case a.step == nil && b.step == nil:
		return c.combined(a, b, func(x, y float64) float64 { return x * y })
	case a.step == nil, b.step != nil && b.size() > a.size():
		return c.times(b, a)
	case b.step == nil:
		a, scale := c.spread(a, b)
		return a.after(c.add(&step{scale: scale}, a.step.shape, a.step))
	}
	shape := broadcastShape(a.shape, b.shape)
	a = a.withShape(shape)
	if !c.aligned(a, b) {
		c.checkGate(a, c.broadcast(b, shape))
	} else if s := c.gated(a.step, b.step); s != nil {
		return a.after(s)
	} else if s := c.gated(b.step, a.step); s != nil {
		return a.after(s)
	}
	return a.after(c.add(&step{join: nn.JoinProduct}, a.step.shape, a.step, b.step))
}

// checkGate refuses a factor unless it has one number for each of an image's channels, or for each of its pixels.
func (c *converter) checkGate(x, gate *value) {
	image, small := linear.ImageOf(x.step.shape), linear.ImageOf(gate.step.shape)
	byChannel := small == linear.Image{Channels: image.Channels, Height: 1, Width: 1}
	byPixel := small == linear.Image{Channels: 1, Height: image.Height, Width: image.Width}
	c.spend(x.size())
	for i := range x.size() {
		at := x.place(i)
		if fits := byChannel && gate.place(i) == at/image.Pixels() || byPixel && gate.place(i) == at%image.Pixels(); !fits {
			refuse("it multiplies rows whose numbers do not lie alike")
		}
	}
}

// spread lays a constant over the output of x's step. It gives one number for all, or one for each channel, or one
// for each place, whichever is the fewest. It also returns x, with any axes that the constant adds.
func (c *converter) spread(x, constant *value) (*value, []float64) {
	require(!constant.integer, "it works on whole numbers")
	shape := broadcastShape(x.shape, constant.shape)
	require(sizeOf(shape) == x.size(), "a constant of shape %v is larger than a row, of shape %v", constant.shape, x.shape)
	x = x.withShape(shape)
	if len(constant.data) == 1 {
		return x, constant.data
	}
	numbers := allocate[float64](c, x.size())
	walk(shape, broadcastStrides(constant.shape, len(shape)), 0, func(i, at int) { numbers[x.place(i)] = constant.data[at] })
	for _, count := range []int{1, x.step.shape[0]} {
		if few := firstOfEach(numbers, count); few != nil {
			return x, few
		}
	}
	return x, numbers
}

// firstOfEach cuts numbers into so many runs. If each repeats one number, it returns those, and otherwise nil.
func firstOfEach(numbers []float64, runs int) (firsts []float64) {
	for run := range slices.Chunk(numbers, len(numbers)/runs) {
		if slices.ContainsFunc(run, func(x float64) bool { return x != run[0] }) {
			return nil
		}
		firsts = append(firsts, run[0])
	}
	return firsts
}
