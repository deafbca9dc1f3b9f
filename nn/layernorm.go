package nn

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// LayerNorm standardises the features of each row, or of each step of a sequence, and then scales and
// shifts each feature by parameters. Of an image it takes each pixel's channels.
type LayerNorm struct {
	Epsilon float64 // added to the variance; default 1e-5
}

// Build implements Layer.
func (n LayerNorm) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	n.Epsilon = cmp.Or(n.Epsilon, 1e-5)
	return b.opaque("ln", n, x, func(name string) (*gorgonia.Node, error) {
		return b.scaleAndShift(name, ops.Standardise(x, n.Epsilon)), nil
	})
}

// GroupNorm divides the channels into equal groups, and standardises each group of each row over all its
// pixels or steps. It then scales and shifts each channel by parameters (Wu and He 2018).
type GroupNorm struct {
	Groups  int     // default 1
	Epsilon float64 // added to the variance; default 1e-5
}

// Build implements Layer.
func (n GroupNorm) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	n.Groups, n.Epsilon = cmp.Or(n.Groups, 1), cmp.Or(n.Epsilon, 1e-5)
	return b.opaque("gn", n, x, func(name string) (*gorgonia.Node, error) {
		shape, last := x.Shape(), x.Dims()-1
		if n.Groups < 1 || shape[last]%n.Groups != 0 {
			return nil, fmt.Errorf("%d channels do not make %d equal groups", shape[last], n.Groups)
		}
		rows, places, members := shape[0], ops.Size(shape[1:last]), shape[last]/n.Groups
		groups := ops.Permute(ops.Reshape(x, rows, places, n.Groups, members), 0, 2, 1, 3)
		y := ops.Standardise(ops.Reshape(groups, rows, n.Groups, places*members), n.Epsilon)
		y = ops.Permute(ops.Reshape(y, groups.Shape()...), 0, 2, 1, 3)
		return b.scaleAndShift(name, ops.Reshape(y, shape...)), nil
	})
}

// scaleAndShift returns x·weight + bias, with one of each parameter for every index of the last axis.
func (b *Builder) scaleAndShift(layer string, x *gorgonia.Node) *gorgonia.Node {
	channels := x.Shape()[x.Dims()-1]
	weight, bias := b.Param(layer+".weight", 1, channels), b.Param(layer+".bias", 0, channels)
	return ops.Normalise(x, ops.Filled(bias, 0), weight, bias)
}
