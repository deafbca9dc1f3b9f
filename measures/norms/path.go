package norms

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// Path is the ℓ2 path norm (Neyshabur 2015): the root of the summed outputs for an
// input of ones, once every parameter is squared, activations are the identity and
// max-pooling is a sum. Batch normalisation is folded in first, and a skip is a path
// of weight 1. The part /log is its natural logarithm.
type Path struct{}

// Name returns path_norm.
func (Path) Name() string { return "path_norm" }

// Plan declines a network with custom ops.
func (p Path) Plan(s measures.Setup) (measures.Plan, error) {
	_, err := linear.Names(s)
	return planOf(p, "log"), cmp.Or(needKnownLayers(s), err)
}

// Measure returns the norm and its logarithm.
func (p Path) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := p.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	layers, err := folded(v)
	if err != nil {
		return nil, err
	}
	log := logPathNorm(v.Setup(), layers)
	if math.IsInf(log, -1) {
		return labelled(plan, exact(0), measures.Value{Undefined: "the path norm is 0"}), nil
	}
	return labelled(plan, exponential(exact(log)), exact(log)), nil
}

// A flow holds the path sums that end at each neuron of a layer, as values·2^exponent,
// so that no depth overflows them.
type flow struct {
	values   []float64
	exponent int
}

// flowOf takes over the values, and scales them so that the largest is about 1.
func flowOf(values []float64, exponent int) flow {
	_, shift := math.Frexp(slices.Max(values))
	for i, v := range values {
		values[i] = math.Ldexp(v, -shift)
	}
	return flow{values, exponent + shift}
}

func (f flow) plus(g flow) flow {
	if slices.Max(f.values) == 0 {
		return g
	}
	if slices.Max(g.values) == 0 {
		return f
	}
	total, top := make([]float64, len(f.values)), max(f.exponent, g.exponent)
	for i := range total {
		total[i] = math.Ldexp(f.values[i], f.exponent-top) + math.Ldexp(g.values[i], g.exponent-top)
	}
	return flowOf(total, top)
}

// through applies a layer's squared weights and biases.
func (f flow) through(o linear.Operator) flow {
	o = o.Map(square)
	biases := make([]float64, o.Out.Len())
	for i := range len(o.Bias) * o.Out.Pixels() {
		biases[i] = o.Bias[i/o.Out.Pixels()]
	}
	return flowOf(o.Apply(f.values), f.exponent).plus(flowOf(biases, 0))
}

// pooled sums each patch for max-pooling, and averages it for the other kinds.
func (f flow) pooled(layer measures.Layer, in linear.Image) flow {
	out, height, width := linear.ImageOf(layer.Shape), layer.Size, layer.Size
	if layer.Kind == measures.GlobalAvgPool {
		height, width = in.Height, in.Width
	}
	sums := make([]float64, out.Len())
	for i := range sums {
		channel, y, x := i/out.Pixels(), i%out.Pixels()/out.Width*layer.Stride, i%out.Width*layer.Stride
		for row := range height {
			sums[i] += floats.Sum(f.values[(channel*in.Height+y+row)*in.Width+x:][:width])
		}
	}
	if layer.Kind != measures.MaxPool {
		floats.Scale(1/float64(height*width), sums)
	}
	return flowOf(sums, f.exponent)
}

// logPathNorm is −∞ if no path reaches an output.
func logPathNorm(s measures.Setup, operators []linear.Operator) float64 {
	shape := s.Data.Shape()
	f := flow{values: slices.Repeat([]float64{1}, s.Data.Features())}
	earlier := map[string]flow{measures.Input: f}
	for _, layer := range s.Layers {
		switch layer.Kind {
		case measures.Dense, measures.Conv:
			f, operators = f.through(operators[0]), operators[1:]
		case measures.MaxPool, measures.AvgPool, measures.GlobalAvgPool:
			f = f.pooled(layer, linear.ImageOf(shape))
		case measures.Add:
			f = f.plus(earlier[layer.From])
		case measures.Other:
			f = earlier[layer.From]
		}
		earlier[layer.Name], shape = f, layer.Shape
	}
	return (math.Log(floats.Sum(f.values)) + float64(f.exponent)*math.Ln2) / 2
}
