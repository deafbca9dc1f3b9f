package norms

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
)

// Frobenius is the product over layers of the Frobenius norm of the weights, in which
// a convolution's filters count once. Like the other norms of layers, it leaves biases
// out and folds batch normalisation in. Its parts are /log, the product's natural
// logarithm, and each layer's norm, as in frobenius_norm/fc1.
//
// Where branches join, each of these products is summed over the paths from the input to the output.
type Frobenius struct{}

// Name returns frobenius_norm.
func (Frobenius) Name() string { return "frobenius_norm" }

// Plan names a key for each weight layer.
func (f Frobenius) Plan(s measures.Setup) (measures.Plan, error) { return layerPlan(f, s, "log") }

// Measure returns the values in the order of the plan's keys.
func (f Frobenius) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return multiplied(ctx, v, f, frobeniusOf(v.Setup()), 2)
}

// Spectral is the product over layers of the largest singular value. That of a
// convolution is of the whole operator, with its stride and padding. Its parts are
// those of Frobenius, and each has the residual of Lanczos iteration for its error.
type Spectral struct{}

// Name returns spectral_norm.
func (Spectral) Name() string { return "spectral_norm" }

// Plan names a key for each weight layer.
func (n Spectral) Plan(s measures.Setup) (measures.Plan, error) { return layerPlan(n, s, "log") }

// Measure returns the values in the order of the plan's keys.
func (n Spectral) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return multiplied(ctx, v, n, spectral, 2)
}

// Inf is the product over layers of the largest absolute row sum, a row being one
// output neuron (Truong 2022). Its parts are those of Frobenius.
type Inf struct{}

// Name returns inf_norm.
func (Inf) Name() string { return "inf_norm" }

// Plan names a key for each weight layer.
func (n Inf) Plan(s measures.Setup) (measures.Plan, error) { return layerPlan(n, s, "log") }

// Measure returns the values in the order of the plan's keys.
func (n Inf) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	rowSum := func(_ context.Context, o linear.Operator) measures.Value { return exact(o.MaxRowSum()) }
	return multiplied(ctx, v, n, rowSum, math.Inf(1))
}

// StableRank is the sum over layers of ‖A‖_F²/‖A‖₂². For a convolution A is the whole
// operator in both norms, so that each term lies between 1 and A's rank. Its parts are
// each layer's, as in stable_rank/fc1.
type StableRank struct{}

// Name returns stable_rank.
func (StableRank) Name() string { return "stable_rank" }

// Plan names a key for each weight layer.
func (r StableRank) Plan(s measures.Setup) (measures.Plan, error) {
	names, err := layers.Of(s).OperatorNames()
	skips := shortcuts(s)
	return planOf(r, slices.DeleteFunc(names, func(name string) bool { return skips[name] })...), err
}

// Measure returns the values in the order of the plan's keys.
func (r StableRank) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := r.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	operators, err := folded(v)
	if err != nil {
		return nil, err
	}
	skips := shortcuts(v.Setup())
	operators = slices.DeleteFunc(operators, func(o linear.Operator) bool { return skips[o.Name] })
	ranks, err := eachLayer(ctx, v.Threads(), operators, func(ctx context.Context, o linear.Operator) measures.Value {
		return squaredRatio(o.Name, o.Frobenius(), spectral(ctx, o))
	})
	if err != nil {
		return nil, err
	}
	return labelled(plan, append([]measures.Value{sum(ranks)}, ranks...)...), nil
}

// squaredRatio returns (numerator/spectral)² for a layer.
func squaredRatio(layer string, numerator float64, spectral measures.Value) measures.Value {
	if spectral.Number == 0 {
		return measures.Value{Undefined: fmt.Sprintf("the spectral norm of %s is 0", layer)}
	}
	return derived(spectral, func(s float64) float64 { return square(numerator / s) })
}

func layerPlan(m measures.Measure, s measures.Setup, parts ...string) (measures.Plan, error) {
	names, err := layers.Of(s).OperatorNames()
	return planOf(m, append(parts, names...)...), err
}

// A layerValue is a number of one layer. It may give up once the context is done.
type layerValue func(context.Context, linear.Operator) measures.Value

func frobenius(_ context.Context, o linear.Operator) measures.Value { return exact(o.WeightNorm()) }

// frobeniusOf is frobenius for the layers of a network. A shortcut counts as a plain skip does, by its gain.
func frobeniusOf(s measures.Setup) layerValue {
	skips := shortcuts(s)
	return func(ctx context.Context, o linear.Operator) measures.Value {
		if skips[o.Name] {
			return spectral(ctx, o)
		}
		return frobenius(ctx, o)
	}
}

// shortcuts returns the set of linear layers without trained weights, in a network that branches.
func shortcuts(s measures.Setup) map[string]bool {
	names := map[string]bool{}
	if g := layers.OneView(s).Folded(); !g.Chain() {
		for _, l := range g {
			names[l.Name] = l.IsLinear() && !l.Learnt()
		}
	}
	return names
}

func spectral(ctx context.Context, o linear.Operator) measures.Value {
	norm, residual, _ := o.Spectral(ctx) // eachLayer reports a cancelled context
	return measures.Value{Number: norm, StdErr: residual}
}

// folded returns the operators of the linear layers, with batch normalisation folded in.
func folded(v measures.View) ([]linear.Operator, error) {
	return layers.Of(v.Setup()).Operators(v.Weights(), v.Statistics())
}

func eachFolded(ctx context.Context, v measures.View, of layerValue) ([]measures.Value, error) {
	operators, err := folded(v)
	if err != nil {
		return nil, err
	}
	return eachLayer(ctx, v.Threads(), operators, of)
}

func eachLayer(ctx context.Context, threads int, operators []linear.Operator, of layerValue) ([]measures.Value, error) {
	values := make([]measures.Value, len(operators))
	return values, parallel.For(ctx, threads, len(operators), func(_, i int) { values[i] = of(ctx, operators[i]) })
}

// multiplied returns the product of a norm over the layers, its logarithm, and the factors. Distances
// between activations are in the ℓp norm.
func multiplied(ctx context.Context, v measures.View, m measures.Planner, norm layerValue, p float64) ([]measures.Value, error) {
	plan, err := m.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	factors, err := eachFolded(ctx, v, norm)
	if err != nil {
		return nil, err
	}
	log := logProduct(v.Setup(), factors, p)
	product := exponential(log)
	if log.Undefined == zeroLayer {
		product = exact(0)
	}
	return labelled(plan, append([]measures.Value{product, log}, factors...)...), nil
}

func sum(terms []measures.Value) (total measures.Value) {
	for _, term := range terms {
		if term.Undefined != "" {
			return measures.Value{Undefined: term.Undefined}
		}
		total.Number, total.StdErr = total.Number+term.Number, total.StdErr+term.StdErr
	}
	return total
}

const zeroLayer = "the norm of a layer is 0"

// logProduct returns the logarithm of the product of the linear layers' norms, joined as in [layers.Graph.LogGains].
func logProduct(s measures.Setup, factors []measures.Value, p float64) (log measures.Value) {
	norms := make([]float64, len(factors))
	for i, factor := range factors {
		if norms[i] = factor.Number; factor.Number > 0 {
			log.StdErr += factor.StdErr / factor.Number
		}
	}
	g := layers.OneView(s).Folded()
	if g.Any(layers.Layer.Custom) {
		log.Note = "the product over layers ignores skips and custom ops, so it does not bound the network's gain"
		for _, norm := range norms {
			log.Number += math.Log(norm)
		}
	} else {
		log.Note = noteOnViews(s)
		log.Number = g.LogGain(layers.Input, g.PerLayer(norms, func(layers.Layer) float64 { return 1 }), p)
	}
	if math.IsInf(log.Number, -1) {
		return measures.Value{Undefined: zeroLayer}
	}
	return log
}

// noteOnViews is the note of a norm of the whole network.
func noteOnViews(s measures.Setup) string {
	if s.Views > 1 {
		return "the norm is that of the network on one view, and not of the mean over test views"
	}
	return ""
}

// exponential returns e to a value, unless a float64 cannot hold that in full precision.
func exponential(log measures.Value) measures.Value {
	if log.Undefined != "" {
		return log
	}
	x := math.Exp(log.Number)
	if x < 0x1p-1022 || x > math.MaxFloat64 {
		return measures.Value{Undefined: fmt.Sprintf("it is about 10^%.0f, beyond the range of a float64", log.Number/math.Ln10)}
	}
	return measures.Value{Number: x, StdErr: x * log.StdErr, Note: log.Note}
}
