package nn

import (
	"cmp"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
)

var errNotImages = errors.New("it takes images, and its input is a flat row of numbers")

// Conv is a two-dimensional convolution with square filters and zero padding.
type Conv struct {
	Out    int // channels; 0 means one for each class or regression target
	Size   int // default 3
	Stride int // default 1
	Pad    int
	NoBias bool
}

var convKind = kind.Define("conv", kind.Properties{Linear: &kind.Linear{Weights: kind.Filters, Operator: convOperator}})

func convOperator(s kind.Settings, input []int, p kind.Parameters) (linear.Operator, error) {
	in := linear.ImageOf(input)
	weight, bias, err := kind.WeightAndBias(p, 0, in.Channels, s.Size, s.Size)
	if err != nil {
		return linear.Operator{}, err
	}
	o := linear.Conv(in, weight.Shape[0], s.Size, s.Stride, s.Pad, weight.Data)
	o.Bias = bias
	return o, nil
}

// Build implements Layer.
func (c Conv) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	s := kind.Settings{Size: cmp.Or(c.Size, 3), Stride: cmp.Or(c.Stride, 1), Pad: c.Pad, Options: c}
	return b.layer(convKind, s, x, func(name string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		if s.Pad > max(s.Size, x.Shape()[1], x.Shape()[2]) {
			return nil, fmt.Errorf("a padding of %d is wider than both the filter and the image", s.Pad)
		}
		in, out, taps := x.Shape()[3], cmp.Or(c.Out, b.Outputs()), s.Size*s.Size
		weight := b.trace().Param(network.Entry{
			Name: name + ".weight", Shape: []int{out, in, s.Size, s.Size},
			Out: out, In: in, Taps: taps, FanIn: in * taps, FanOut: out * taps,
		}, s.Size, s.Size, in, out)
		return ops.Convolve(x, weight, b.bias(name, in*taps, out, c.NoBias), s.Stride, s.Pad), nil
	})
}
