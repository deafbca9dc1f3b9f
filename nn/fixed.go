package nn

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
)

// This file has the linear layers that have no parameters.

// Scale multiplies by a constant. As a Residual's Shortcut, it weights the skip.
type Scale struct{ By float64 }

var scaleKind = kind.Define("scale", kind.Properties{Linear: &kind.Linear{Operator: scaleOperator}})

func scaleOperator(s kind.Settings, input []int, _ kind.Parameters) (linear.Operator, error) {
	scale, _ := s.Options.(Scale)
	in := linear.ImageOf(input)
	weight := diagonal(in.Channels, in.Channels, scale.By)
	if len(input) == 3 {
		return linear.Conv(in, in.Channels, 1, 1, 0, weight), nil
	}
	return linear.Dense(in.Channels, in.Channels, weight), nil
}

// Build implements Layer.
func (s Scale) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	build := func(string) (*gorgonia.Node, error) {
		if !(math.Abs(s.By) <= math.MaxFloat32) {
			return nil, fmt.Errorf("the factor must be a finite float32, not %v", s.By)
		}
		return ops.Scale(x, s.By), nil
	}
	if x.Dims() == 3 { // an operator cannot describe a sequence
		return b.opaque(scaleKind, s, x, build)
	}
	return b.layer(scaleKind, kind.Settings{Options: s}, x, build)
}

// Subsample keeps every Stride-th pixel of every Stride-th row, and adds channels of zeros, half
// before the others and half after. It is the shortcut that He et al. 2016 call option A.
type Subsample struct {
	Out    int // channels; by default as many as come in
	Stride int // default 2
}

var subsampleKind = kind.Define("subsample", kind.Properties{Linear: &kind.Linear{Operator: subsampleOperator}})

func subsampleOperator(s kind.Settings, input []int, _ kind.Parameters) (linear.Operator, error) {
	subsample, _ := s.Options.(Subsample)
	in := linear.ImageOf(input)
	out := max(subsample.Out, in.Channels)
	return linear.Conv(in, out, 1, cmp.Or(s.Stride, 2), 0, diagonal(out, in.Channels, 1)), nil
}

// Build implements Layer.
func (s Subsample) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	settings := kind.Settings{Size: 1, Stride: cmp.Or(s.Stride, 2), Options: s}
	return b.layer(subsampleKind, settings, x, func(string) (*gorgonia.Node, error) {
		if x.Dims() != 4 {
			return nil, errNotImages
		}
		in := x.Shape()[3]
		out := cmp.Or(s.Out, in)
		if out < in {
			return nil, fmt.Errorf("it can only add channels, and %d are fewer than its input's %d", out, in)
		}
		return ops.ZeroPad(ops.SumPool(x, 1, 1, settings.Stride), 3, (out-in)/2, out), nil
	})
}

// diagonal returns a multiple of the identity matrix of size cols, in the middle of a matrix with as many rows or more.
func diagonal(rows, cols int, value float64) []float64 {
	matrix := make([]float64, rows*cols)
	top := (rows - cols) / 2
	for c := range cols {
		matrix[(top+c)*cols+c] = value
	}
	return matrix
}
