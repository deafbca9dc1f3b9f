package norms

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/network/layers"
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

// Plan declines a network with a layer that has no properties: a user's own ops, or a layer for sequences or ODEs.
func (p Path) Plan(s measures.Setup) (measures.Plan, error) {
	return planOf(p, "log"), needPaths(s)
}

// needPaths declines a network that logPathNorm cannot follow.
func needPaths(s measures.Setup) error {
	g := layers.OneView(s)
	_, err := g.OperatorNames()
	return cmp.Or(err, g.Require(func(l layers.Layer) bool {
		return keepsPaths(l) || l.IsLinear() || l.Pool != nil || l.Join()
	}, "the paths through %s are unknown, as it is not a ready layer"))
}

// keepsPaths reports whether each of a layer's outputs has just the paths of the same input.
func keepsPaths(l layers.Layer) bool { return l.Identity || l.IsActivation() || l.IsNormalisation() }

// Measure returns the norm and its logarithm.
func (p Path) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := p.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	operators, err := folded(v)
	if err != nil {
		return nil, err
	}
	log := logPathNorm(v.Setup(), operators)
	if math.IsInf(log, -1) {
		return labelled(plan, exact(0), measures.Value{Undefined: "the path norm is 0"}), nil
	}
	value := measures.Value{Number: log, Note: noteOnViews(v.Setup())}
	return labelled(plan, exponential(value), value), nil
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

// beside lays two flows end to end.
func (f flow) beside(g flow) flow {
	first := flow{slices.Concat(f.values, make([]float64, len(g.values))), f.exponent}
	return first.plus(flow{slices.Concat(make([]float64, len(f.values)), g.values), g.exponent})
}

// through squares a layer's weights and biases, in place, and applies them.
func (f flow) through(o linear.Operator) flow {
	o.MapInPlace(square)
	biases := make([]float64, o.Out.Len())
	for i := range len(o.Bias) * o.Out.Pixels() {
		biases[i] = o.Bias[i/o.Out.Pixels()]
	}
	return flowOf(o.Apply(f.values), f.exponent).plus(flowOf(biases, 0))
}

// pooled sums each window of a max-pooling, and averages that of any other pooling.
func (f flow) pooled(l layers.Layer) flow {
	pooled, divisors := l.Pooled(), l.Divisors()
	sums := make([]float64, len(pooled))
	for i, inputs := range pooled {
		for _, j := range inputs {
			sums[i] += f.values[j]
		}
		if !l.Pool.Max {
			sums[i] /= divisors[i%len(divisors)]
		}
	}
	return flowOf(sums, f.exponent)
}

// logPathNorm is −∞ if no path reaches an output. The network must pass needPaths. The operators are used up.
func logPathNorm(s measures.Setup, operators []linear.Operator) float64 {
	f := flow{values: slices.Repeat([]float64{1}, s.Data.Features())}
	flows := map[int]flow{layers.Input: f}
	for i, l := range layers.OneView(s).Folded() {
		switch f = flows[l.From[0]]; {
		case l.IsLinear():
			f = f.through(operators[0])
			operators = operators[1:]
		case l.Pool != nil:
			f = f.pooled(l)
		case l.Sum:
			for _, from := range l.From[1:] {
				f = f.plus(flows[from])
			}
		case l.Concat:
			for _, from := range l.From[1:] {
				f = f.beside(flows[from])
			}
		}
		flows[i] = f
	}
	return (math.Log(floats.Sum(f.values)) + float64(f.exponent)*math.Ln2) / 2
}
