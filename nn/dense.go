package nn

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// Dense computes Wx + b, flattening an image first.
type Dense struct {
	Out    int // 0 means one for each class or regression target
	NoBias bool
}

// Build implements Layer.
func (d Dense) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.stage(network.Stage{Kind: "fc", Options: d}, x, func(name string) (*gorgonia.Node, error) {
		row, out := network.RowShape(x), cmp.Or(d.Out, b.Outputs())
		in, channels := ops.Size(row), ops.Size(row)
		if len(row) == 3 {
			channels = row[0]
		}
		weight := b.trace().Param(network.Entry{
			Name: name + ".weight", Shape: []int{out, in}, Out: out, In: channels, Taps: in / channels, FanIn: in, FanOut: out,
		}, in, out)
		return ops.MatMul(ops.Reshape(x, x.Shape()[0], in), weight, b.bias(name, in, out, d.NoBias)), nil
	})
}

func (b *Builder) bias(layer string, fanIn, out int, none bool) *gorgonia.Node {
	if none {
		return nil
	}
	return b.trace().Param(network.Entry{Name: layer + ".bias", Shape: []int{out}, FanIn: fanIn, Bias: true}, out)
}
