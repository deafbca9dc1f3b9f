package nn

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
)

// MaxPool keeps the largest value of each patch. Pixels that do not fill a patch are dropped.
type MaxPool struct {
	Size   int // default 2
	Stride int // default Size
	Pad    int // less than Size; padding is never the largest value
	// Sizes, Strides, Pads and Same are as for [Conv].
	Sizes, Strides [2]int
	Pads           [4]int
	Same           bool
	Ceil           bool // a last patch that the pixels do not fill is kept
}

var maxPoolKind = kind.Define("maxpool", kind.Properties{Pool: &kind.Pool{Max: true, Window: poolWindow}})

// Build implements Layer.
func (p MaxPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool(maxPoolKind, p, x, ops.Pooling.Max)
}

func (p MaxPool) window() AvgPool {
	return AvgPool{Size: p.Size, Stride: p.Stride, Pad: p.Pad, Sizes: p.Sizes, Strides: p.Strides, Pads: p.Pads, Same: p.Same, Ceil: p.Ceil}
}

// AvgPool keeps the mean of each patch. Its fields are as for [MaxPool].
type AvgPool struct {
	Size           int // default 2
	Stride         int // default Size
	Pad            int
	Sizes, Strides [2]int
	Pads           [4]int
	Same, Ceil     bool
	SkipPad        bool // the mean is of the image's pixels alone; by default the padding counts as zeros
}

var avgPoolKind = kind.Define("avgpool", kind.Properties{Pool: &kind.Pool{Window: poolWindow}})

// Build implements Layer.
func (p AvgPool) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.pool(avgPoolKind, p, x, ops.Pooling.Mean)
}

func (p AvgPool) window() AvgPool  { return p }
func (p AvgPool) padding() padding { return padding{p.Pad, p.Pads, p.Same} }

// A pooling gives its options in the type that has them all.
type pooling interface {
	Layer
	window() AvgPool
}

func poolWindow(s kind.Settings, input []int) ops.Pooling {
	options, ok := s.Options.(pooling)
	if !ok {
		return ops.Pooling{Geometry: ops.Square(s.Size, s.Stride, s.Pad)}
	}
	p := options.window()
	g := ops.Geometry{Size: each(p.Sizes, cmp.Or(p.Size, 2), cmp.Or(p.Size, 2)), Dilation: [2]int{1, 1}}
	g.Stride = each(p.Strides, cmp.Or(p.Stride, g.Size[0]), cmp.Or(p.Stride, g.Size[1]))
	return ops.Pooling{Geometry: p.padding().around(g, input), Ceil: p.Ceil, SkipPad: p.SkipPad}
}

func (b *Builder) pool(ofKind string, p pooling, x *gorgonia.Node, op func(ops.Pooling, *gorgonia.Node) *gorgonia.Node) (*gorgonia.Node, error) {
	s := kind.Settings{Options: p}
	w := poolWindow(s, network.RowShape(x))
	if !w.Ceil && !w.SkipPad {
		s = windowSettings(w.Geometry, p)
	}
	return b.layer(ofKind, s, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		return op(w, x), p.window().padding().check()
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
