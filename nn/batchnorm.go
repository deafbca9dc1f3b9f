package nn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/kind"
)

// BatchNorm standardises each feature or channel, then scales and shifts it by
// parameters. In training it uses the batch's mean and variance, and keeps running
// averages of them for evaluation.
//
// A batch that leaves a feature with a single value, as a lone last row does, is
// treated as in evaluation and does not move the averages.
type BatchNorm struct {
	Momentum float64 // the weight of a new batch in the averages; default 0.1
	Epsilon  float64 // added to the variance; default 1e-5
	NoScale  bool    // the scale is fixed at 1, and is not a parameter
}

var batchNormKind = kind.Define("bn", kind.Properties{Normalisation: runningNormalisation})

func runningNormalisation(s kind.Settings, channels int, p kind.Parameters) (kind.Normalisation, error) {
	scale, err1 := kind.Array{Data: slices.Repeat([]float64{1}, channels)}, error(nil)
	if p.Has("weight") {
		scale, err1 = p.Get("weight", channels)
	}
	shift, err2 := p.Get("bias", channels)
	mean, err3 := p.Get("running_mean", channels)
	variance, err4 := p.Get("running_var", channels)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return kind.Normalisation{}, err
	}
	n := kind.Normalisation{Scale: scale.Data, Shift: shift.Data, Mean: mean.Data, FixedScale: !p.Has("weight")}
	for _, v := range variance.Data {
		n.StdDev = append(n.StdDev, math.Sqrt(v+s.Epsilon))
	}
	return n, nil
}

// Build implements Layer.
func (n BatchNorm) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	momentum, epsilon := cmp.Or(n.Momentum, 0.1), cmp.Or(n.Epsilon, 1e-5)
	return b.layer(batchNormKind, kind.Settings{Epsilon: epsilon, Options: n}, x, func(name string) (*gorgonia.Node, error) {
		if !(momentum > 0 && momentum <= 1 && epsilon > 0) {
			return nil, errors.New("the momentum must lie in (0, 1], and epsilon be positive")
		}
		t, last := b.trace(), x.Dims()-1
		channels, count := x.Shape()[last], float64(ops.Size(x.Shape()[:last]))
		var scale *gorgonia.Node
		if !n.NoScale {
			scale = b.Param(name+".weight", 1, channels)
		}
		shift := b.Param(name+".bias", 0, channels)
		mean := t.Statistic(network.Entry{Name: name + ".running_mean", Shape: []int{channels}}, channels)
		variance := t.Statistic(network.Entry{Name: name + ".running_var", Shape: []int{channels}, Start: 1}, channels)

		if count == 1 {
			t.LoneRow()
		} else if t.BatchStatistics(name) {
			batchMean, batchVariance := ops.Moments(x)
			t.Average(mean, batchMean, momentum)
			t.Average(variance, ops.Scale(batchVariance, count/(count-1)), momentum)
			mean, variance = batchMean, batchVariance
		}
		gain := ops.Rsqrt(ops.Affine(variance, 1, epsilon))
		if scale != nil {
			gain = ops.Mul(scale, gain)
		}
		return ops.Normalise(x, mean, gain, shift), nil
	})
}
