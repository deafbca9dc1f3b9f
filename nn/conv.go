package nn

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
)

// Conv is a two-dimensional convolution with zero padding.
type Conv struct {
	Out    int // channels; 0 means one for each class or regression target
	Size   int // default 3
	Stride int // default 1
	Pad    int
	NoBias bool
	// Groups cuts the channels and the filters into equal groups, and a filter reads only its own. With as many groups
	// as channels, the convolution is depthwise. The default is 1.
	Groups   int
	Dilation int // the distance between a filter's taps; default 1
	// Sizes, Strides and Dilations are for the height and the width. A 0 stands for Size, Stride or Dilation.
	Sizes, Strides, Dilations [2]int
	Pads                      [4]int // top, left, bottom and right, in place of Pad
	// Same pads so that n pixels give ⌈n/Stride⌉, with an odd one at the bottom or the right, as TensorFlow does.
	Same bool
}

var convKind = kind.Define("conv", kind.Properties{Linear: &kind.Linear{Weights: kind.Filters, Operator: convOperator, Filters: convFilters}})

func (c Conv) padding() padding { return padding{c.Pad, c.Pads, c.Same} }

func convFilters(s kind.Settings, input []int) (g ops.Geometry, groups int) {
	c, ok := s.Options.(Conv)
	if !ok {
		return ops.Square(s.Size, s.Stride, s.Pad), 1
	}
	size, stride, dilation := cmp.Or(c.Size, 3), cmp.Or(c.Stride, 1), cmp.Or(c.Dilation, 1)
	g = ops.Geometry{Size: each(c.Sizes, size, size), Stride: each(c.Strides, stride, stride), Dilation: each(c.Dilations, dilation, dilation)}
	return c.padding().around(g, input), cmp.Or(c.Groups, 1)
}

func convOperator(s kind.Settings, input []int, p kind.Parameters) (linear.Operator, error) {
	in := linear.ImageOf(input)
	g, groups := convFilters(s, input)
	weight, bias, err := kind.WeightAndBias(p, 0, in.Channels/groups, g.Size[0], g.Size[1])
	if err != nil {
		return linear.Operator{}, err
	}
	o := linear.Grouped(in, weight.Shape[0], groups, g, weight.Data)
	o.Bias = bias
	return o, nil
}

// Build implements Layer.
func (c Conv) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	g, groups := convFilters(kind.Settings{Options: c}, network.RowShape(x))
	return b.layer(convKind, windowSettings(g, c), x, func(name string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		if err := c.padding().check(); err != nil {
			return nil, err
		}
		if pad := max(g.Before[0], g.Before[1], g.After[0], g.After[1]); pad > max(g.Extent(0), g.Extent(1), x.Shape()[1], x.Shape()[2]) {
			return nil, fmt.Errorf("a padding of %d is wider than both the filter and the image", pad)
		}
		channels, out := x.Shape()[3], cmp.Or(c.Out, b.Outputs())
		if groups < 1 || channels%groups != 0 || out%groups != 0 {
			return nil, fmt.Errorf("%d channels and %d filters cannot be cut into %d equal groups", channels, out, groups)
		}
		in, taps := channels/groups, g.Taps()
		weight := b.trace().Param(network.Entry{
			Name: name + ".weight", Shape: []int{out, in, g.Size[0], g.Size[1]},
			Out: out, In: in, Taps: taps, FanIn: in * taps, FanOut: out * taps,
		}, g.Size[0], g.Size[1], in, out)
		return ops.ConvolveGroups(x, weight, b.bias(name, in*taps, out, c.NoBias), g, groups), nil
	})
}
