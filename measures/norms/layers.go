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
type Frobenius struct{}

// Name returns frobenius_norm.
func (Frobenius) Name() string { return "frobenius_norm" }

// Plan names a key for each weight layer.
func (f Frobenius) Plan(s measures.Setup) (measures.Plan, error) { return layerPlan(f, s, "log") }

// Measure returns the values in the order of the plan's keys.
func (f Frobenius) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return multiplied(ctx, v, f, frobenius)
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
	return multiplied(ctx, v, n, spectral)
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
	return multiplied(ctx, v, n, func(_ context.Context, o linear.Operator) measures.Value { return exact(o.MaxRowSum()) })
}

// StableRank is the sum over layers of ‖A‖_F²/‖A‖₂². For a convolution A is the whole
// operator in both norms, so that each term lies between 1 and A's rank. Its parts are
// each layer's, as in stable_rank/fc1.
type StableRank struct{}

// Name returns stable_rank.
func (StableRank) Name() string { return "stable_rank" }

// Plan names a key for each weight layer.
func (r StableRank) Plan(s measures.Setup) (measures.Plan, error) { return layerPlan(r, s) }

// Measure returns the values in the order of the plan's keys.
func (r StableRank) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := r.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	ranks, err := eachFolded(ctx, v, func(ctx context.Context, o linear.Operator) measures.Value {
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

// multiplied returns the product of a norm over the layers, its logarithm, and the factors.
func multiplied(ctx context.Context, v measures.View, m measures.Planner, norm layerValue) ([]measures.Value, error) {
	plan, err := m.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	factors, err := eachFolded(ctx, v, norm)
	if err != nil {
		return nil, err
	}
	log := logProduct(v.Setup(), factors)
	product := exponential(log)
	if slices.ContainsFunc(factors, isZero) {
		product = exact(0)
	}
	return labelled(plan, append([]measures.Value{product, log}, factors...)...), nil
}

func isZero(v measures.Value) bool { return v.Number == 0 }

func sum(terms []measures.Value) (total measures.Value) {
	for _, term := range terms {
		if term.Undefined != "" {
			return measures.Value{Undefined: term.Undefined}
		}
		total.Number, total.StdErr = total.Number+term.Number, total.StdErr+term.StdErr
	}
	return total
}

// logProduct returns the sum of the logarithms of the layers' norms.
func logProduct(s measures.Setup, factors []measures.Value) measures.Value {
	if slices.ContainsFunc(factors, isZero) {
		return measures.Value{Undefined: "the norm of a layer is 0"}
	}
	var log measures.Value
	for _, factor := range factors {
		log.Number, log.StdErr = log.Number+math.Log(factor.Number), log.StdErr+factor.StdErr/factor.Number
	}
	if layers.Of(s).Any(func(l layers.Layer) bool { return !l.Known() || !l.Chained() }) {
		log.Note = "the product over layers ignores skips and custom ops, so it does not bound the network's gain"
	}
	return log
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

// needKnownLayers declines a network of which a part has no properties.
func needKnownLayers(s measures.Setup) error {
	return layers.Of(s).Require(layers.Layer.Known, "the network has custom ops, or another layer that this measure does not know: %s")
}
