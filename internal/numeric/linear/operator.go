// Package linear treats a linear layer as the matrix A of x ↦ Ax + b, and takes that
// matrix's norms in float64.
package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// An Operator is a convolution on images of one size. A dense layer is a 1×1
// convolution on a single pixel. Vectors are [channels, height, width], flattened.
type Operator struct {
	Name    string
	IsConv  bool
	In, Out Image
	ops.Geometry
	Groups int       // a filter reads only the channels of its own group
	Weight []float64 // [Out.Channels, In.Channels/Groups, Size[0], Size[1]]
	Bias   []float64 // for each output channel; nil if there is none
}

// An Image is the shape of an operator's input or output.
type Image struct{ Channels, Height, Width int }

// ImageOf returns the image of a layer's shape. A flat row has one pixel.
func ImageOf(shape []int) Image {
	if len(shape) == 3 {
		return Image{shape[0], shape[1], shape[2]}
	}
	image := Image{1, 1, 1}
	for _, side := range shape {
		image.Channels *= side
	}
	return image
}

// Pixels is the number of values in one channel.
func (i Image) Pixels() int { return i.Height * i.Width }

// Len is the number of values in all.
func (i Image) Len() int { return i.Channels * i.Pixels() }

// Dense returns the operator of a row-major matrix, which it keeps.
func Dense(rows, cols int, weight []float64) Operator {
	return Operator{In: Image{cols, 1, 1}, Out: Image{rows, 1, 1}, Geometry: ops.Square(1, 1, 0), Groups: 1, Weight: weight}
}

// Conv returns the operator of out square filters, which it keeps.
func Conv(in Image, out, size, stride, pad int, weight []float64) Operator {
	return Grouped(in, out, 1, ops.Square(size, stride, pad), weight)
}

// Grouped is Conv for any geometry and number of groups.
func Grouped(in Image, out, groups int, g ops.Geometry, weight []float64) Operator {
	return Operator{IsConv: true, In: in, Out: Image{out, g.Places(0, in.Height), g.Places(1, in.Width)}, Geometry: g, Groups: groups, Weight: weight}
}

// GroupChannels returns the number of channels that one filter reads.
func (o Operator) GroupChannels() int { return o.In.Channels / o.Groups }

// group returns the operator from one group's channels to its filters, without a bias.
func (o Operator) group(i int) Operator {
	size := len(o.Weight) / o.Groups
	return Grouped(Image{o.GroupChannels(), o.In.Height, o.In.Width}, o.Out.Channels/o.Groups, 1, o.Geometry, o.Weight[i*size:][:size])
}

// Minus returns the difference from a reference of the same shape.
func (o Operator) Minus(reference Operator) Operator {
	o.Weight = floats.SubTo(make([]float64, len(o.Weight)), o.Weight, reference.Weight)
	if reference.Bias != nil {
		bias := make([]float64, len(reference.Bias))
		copy(bias, o.Bias)
		floats.Sub(bias, reference.Bias)
		o.Bias = bias
	}
	return o
}

// Map returns the operator with f applied to each weight and bias.
func (o Operator) Map(f func(float64) float64) Operator {
	o.Weight, o.Bias = slices.Clone(o.Weight), slices.Clone(o.Bias)
	o.MapInPlace(f)
	return o
}

// MapInPlace is Map without a copy.
func (o Operator) MapInPlace(f func(float64) float64) {
	for _, values := range [][]float64{o.Weight, o.Bias} {
		for i, v := range values {
			values[i] = f(v)
		}
	}
}

// Apply returns Ax, without the bias.
func (o Operator) Apply(x []float64) []float64 {
	y := make([]float64, o.Out.Len())
	o.products().apply(y, x)
	return y
}

// Affine returns the function that sets each row of out to Ax + b, x being that row of in.
// Both are row-major. The function has working memory and uses m, so it is for one goroutine.
func (o Operator) Affine(m *kernel.Multiplier[float64]) func(out, in kernel.Matrix[float64]) {
	p, pixels := o.products(), o.Out.Pixels()
	p.multiplier = m
	return func(out, in kernel.Matrix[float64]) {
		if !o.IsConv {
			p.multiplier.Mul(out, in, p.filters.T())
		}
		for i := range out.Rows {
			y := out.Data[i*out.Cols:][:out.Cols]
			if o.IsConv {
				p.apply(y, in.Data[i*in.Cols:][:in.Cols])
			}
			for c, bias := range o.Bias {
				for j := c * pixels; j < (c+1)*pixels; j++ {
					y[j] += bias
				}
			}
		}
	}
}

// Transpose returns Aᵀy.
func (o Operator) Transpose(y []float64) []float64 {
	x := make([]float64, o.In.Len())
	o.products().transpose(x, y)
	return x
}

// Matrix returns A in row-major order: Out.Len() × In.Len() numbers.
func (o Operator) Matrix() []float64 {
	cols, places, taps := o.In.Len(), o.Out.Pixels(), o.Taps()
	a := make([]float64, o.Out.Len()*cols)
	sources, channels, filters := o.sources(), o.GroupChannels(), o.Out.Channels/o.Groups
	for i, w := range o.Weight {
		out, tap := i/taps/channels, i%taps
		in := out/filters*channels + i/taps%channels
		for place, pixel := range sources[tap*places:][:places] {
			if pixel >= 0 {
				a[(out*places+place)*cols+in*o.In.Pixels()+pixel] = w
			}
		}
	}
	return a
}

// sources returns, for each tap and each place of the output, the pixel that is
// read, or −1 in the padding.
func (o Operator) sources() []int {
	sources := make([]int, 0, o.Taps()*o.Out.Pixels())
	for tap := range o.Taps() {
		for place := range o.Out.Pixels() {
			y := place/o.Out.Width*o.Stride[0] + tap/o.Size[1]*o.Dilation[0] - o.Before[0]
			x := place%o.Out.Width*o.Stride[1] + tap%o.Size[1]*o.Dilation[1] - o.Before[1]
			if y < 0 || y >= o.In.Height || x < 0 || x >= o.In.Width {
				y, x = 0, -1
			}
			sources = append(sources, y*o.In.Width+x)
		}
	}
	return sources
}

// products holds the working memory of repeated products with one operator.
type products struct {
	filters, patches kernel.Matrix[float64] // the patches are those of one group at a time
	groups           int
	in               Image // of one group
	sources          []int
	multiplier       *kernel.Multiplier[float64]
}

func (o Operator) products() *products {
	depth, places := o.GroupChannels()*o.Taps(), o.Out.Pixels()
	return &products{
		filters: kernel.RowMajor(o.Weight, o.Out.Channels, depth),
		patches: kernel.RowMajor(make([]float64, depth*places), depth, places),
		groups:  o.Groups, in: Image{o.GroupChannels(), o.In.Height, o.In.Width}, sources: o.sources(), multiplier: new(kernel.Multiplier[float64]),
	}
}

// ofGroup returns one group's filters, and its parts of an input and an output.
func (p *products) ofGroup(i int, x, y []float64) (filters kernel.Matrix[float64], _, _ []float64) {
	count := p.filters.Rows / p.groups
	return p.filters.Slice(i*count, (i+1)*count, 0, p.filters.Cols), x[i*p.in.Len():][:p.in.Len()], y[i*count*p.patches.Cols:][:count*p.patches.Cols]
}

func row(m kernel.Matrix[float64], i int) []float64 { return m.Data[i*m.Cols:][:m.Cols] }

func (p *products) apply(y, x []float64) {
	for i := range p.groups {
		p.applyGroup(p.ofGroup(i, x, y))
	}
}

func (p *products) transpose(x, y []float64) {
	for i := range p.groups {
		p.transposeGroup(p.ofGroup(i, x, y))
	}
}

func (p *products) applyGroup(filters kernel.Matrix[float64], x, y []float64) {
	for c := range p.in.Channels {
		plane, patches := x[c*p.in.Pixels():], p.patches.Data[c*len(p.sources):]
		for i, pixel := range p.sources {
			patches[i] = 0
			if pixel >= 0 {
				patches[i] = plane[pixel]
			}
		}
	}
	if p.patches.Cols > 1 {
		p.multiplier.Mul(kernel.RowMajor(y, filters.Rows, p.patches.Cols), filters, p.patches)
		return
	}
	for i := range y {
		y[i] = floats.Dot(row(filters, i), p.patches.Data)
	}
}

func (p *products) transposeGroup(filters kernel.Matrix[float64], x, y []float64) {
	if p.patches.Cols > 1 {
		p.multiplier.Mul(p.patches, filters.T(), kernel.RowMajor(y, filters.Rows, p.patches.Cols))
	} else {
		clear(p.patches.Data)
		for i, v := range y {
			floats.AddScaled(p.patches.Data, v, row(filters, i))
		}
	}
	clear(x)
	for c := range p.in.Channels {
		plane, patches := x[c*p.in.Pixels():], p.patches.Data[c*len(p.sources):]
		for i, pixel := range p.sources {
			if pixel >= 0 {
				plane[pixel] += patches[i]
			}
		}
	}
}

// balanced returns the operator divided by 2^exponent, which is exact, so that
// no power of its largest weight overflows. Weights of any usual size need no copy.
func (o Operator) balanced() (_ Operator, exponent int) {
	_, exponent = math.Frexp(floats.Norm(o.Weight, math.Inf(1)))
	if -32 < exponent && exponent < 32 {
		return o, 0
	}
	return o.Map(func(w float64) float64 { return math.Ldexp(w, -exponent) }), exponent
}
