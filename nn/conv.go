package nn

import (
	"cmp"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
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

// Build implements Layer.
func (c Conv) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	s := network.Stage{Kind: "conv", Size: cmp.Or(c.Size, 3), Stride: cmp.Or(c.Stride, 1), Pad: c.Pad}
	return b.stage(s, x, func(name string) (*gorgonia.Node, error) {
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

// MaxPool keeps the largest value of each patch. Pixels that do not fill a patch are dropped.
type MaxPool struct {
	Size   int // default 2
	Stride int // default Size
}

// Build implements Layer.
func (p MaxPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool("maxpool", p.Size, p.Stride, x, ops.MaxPool)
}

// AvgPool keeps the mean of each patch. Pixels that do not fill a patch are dropped.
type AvgPool struct {
	Size   int // default 2
	Stride int // default Size
}

// Build implements Layer.
func (p AvgPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool("avgpool", p.Size, p.Stride, x, ops.AvgPool)
}

func (b *Builder) pool(kind string, size, stride int, x *gorgonia.Node,
	op func(x *gorgonia.Node, height, width, stride int) *gorgonia.Node,
) (*gorgonia.Node, error) {
	s := network.Stage{Kind: kind, Size: cmp.Or(size, 2), Stride: cmp.Or(stride, size, 2)}
	return b.stage(s, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		return op(x, s.Size, s.Size, s.Stride), nil
	})
}

// GlobalAvgPool keeps the mean of each channel.
type GlobalAvgPool struct{}

// Build implements Layer.
func (GlobalAvgPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.stage(network.Stage{Kind: "globalpool"}, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		return ops.MeanAxes(x, 1, 3), nil
	})
}
