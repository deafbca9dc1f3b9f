package nn

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/random"
)

// Dense computes Wx + b, flattening an image first.
type Dense struct {
	Out    int // 0 means one for each class or regression target
	NoBias bool
	// StdDev, if set, starts the weights uniform with this standard deviation, whatever the run's scheme.
	StdDev float64
}

var denseKind = kind.Define("fc", kind.Properties{Linear: &kind.Linear{Weights: kind.Matrix, Operator: denseOperator}})

func denseOperator(_ kind.Settings, input []int, p kind.Parameters) (linear.Operator, error) {
	in := 0 // any number, if the input's shape is unknown
	if input != nil {
		in = ops.Size(input)
	}
	weight, bias, err := kind.WeightAndBias(p, 0, in)
	if err != nil {
		return linear.Operator{}, err
	}
	o := linear.Dense(weight.Shape[0], weight.Shape[1], weight.Data)
	o.Bias = bias
	return o, nil
}

// Build implements Layer.
func (d Dense) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(denseKind, kind.Settings{Options: d}, x, func(name string) (*gorgonia.Node, error) {
		row, out := network.RowShape(x), cmp.Or(d.Out, b.Outputs())
		in, channels := ops.Size(row), ops.Size(row)
		if len(row) == 3 {
			channels = row[0]
		}
		if !(d.StdDev >= 0 && d.StdDev <= math.MaxFloat32/2) {
			return nil, fmt.Errorf("the weights cannot start with a standard deviation of %v", d.StdDev)
		}
		entry := network.Entry{
			Name: name + ".weight", Shape: []int{out, in}, Out: out, In: channels, Taps: in / channels, FanIn: in, FanOut: out,
		}
		if d.StdDev > 0 {
			entry.Draw = func(_ int, source *random.Source) float64 { return d.StdDev * math.Sqrt(3) * (2*source.Float64() - 1) }
		}
		weight := b.trace().Param(entry, in, out)
		return ops.MatMul(ops.Reshape(x, x.Shape()[0], in), weight, b.bias(name, in, out, d.NoBias)), nil
	})
}

func (b *Builder) bias(layer string, fanIn, out int, none bool) *gorgonia.Node {
	if none {
		return nil
	}
	return b.trace().Param(network.Entry{Name: layer + ".bias", Shape: []int{out}, FanIn: fanIn, Bias: true}, out)
}
