package nn

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
)

// MaxPool keeps the largest value of each patch. Pixels that do not fill a patch are dropped.
type MaxPool struct {
	Size   int // default 2
	Stride int // default Size
}

var maxPoolKind = kind.Define("maxpool", kind.Properties{Pool: &kind.Pool{Max: true}})

// Build implements Layer.
func (p MaxPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool(maxPoolKind, p, p.Size, p.Stride, x, ops.MaxPool)
}

// AvgPool keeps the mean of each patch. Pixels that do not fill a patch are dropped.
type AvgPool struct {
	Size   int // default 2
	Stride int // default Size
}

var avgPoolKind = kind.Define("avgpool", kind.Properties{Pool: &kind.Pool{}})

// Build implements Layer.
func (p AvgPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool(avgPoolKind, p, p.Size, p.Stride, x, ops.AvgPool)
}

func (b *Builder) pool(ofKind string, options Layer, size, stride int, x *gorgonia.Node,
	op func(x *gorgonia.Node, height, width, stride int) *gorgonia.Node,
) (*gorgonia.Node, error) {
	s := kind.Settings{Size: cmp.Or(size, 2), Stride: cmp.Or(stride, size, 2), Options: options}
	return b.layer(ofKind, s, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		return op(x, s.Size, s.Size, s.Stride), nil
	})
}

// GlobalAvgPool keeps the mean of each channel.
type GlobalAvgPool struct{}

var globalPoolKind = kind.Define("globalpool", kind.Properties{Pool: &kind.Pool{Global: true}})

// Build implements Layer.
func (p GlobalAvgPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(globalPoolKind, kind.Settings{Options: p}, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		return ops.MeanAxes(x, 1, 3), nil
	})
}

// GlobalMaxPool keeps the largest value of each channel.
type GlobalMaxPool struct{}

var globalMaxPoolKind = kind.Define("globalmaxpool", kind.Properties{Pool: &kind.Pool{Max: true, Global: true}})

// Build implements Layer.
func (p GlobalMaxPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(globalMaxPoolKind, kind.Settings{Options: p}, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		rows, height, width, channels := x.Shape()[0], x.Shape()[1], x.Shape()[2], x.Shape()[3]
		return ops.Reshape(ops.MaxPool(x, height, width, max(height, width)), rows, channels), nil
	})
}
