package bounds

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/internal/bound"
)

// SpectralMargin is the bound of Bartlett, Foster and Telgarsky,
//
//	ramp loss at ρ + 8/n + 48‖X‖_F·R·√ln(2w²)·ln n/(ρn) + 3√(ln(2/δ)/2n),
//
// with δ shared among the values that ρ and the norms could have taken. It is a
// certificate only without biases. Its parts are complexity (R), rho, ramp_loss and,
// for a linear model, pac_bayes: the certificate of Langford and Shawe-Taylor.
type SpectralMargin struct {
	Delta float64 `help:"the probability δ that each bound may fail (default 0.035)"`
	Rho   float64 `help:"a margin ρ that was fixed before training (by default the best is chosen, and paid for)"`
}

// Name returns margin_bound.
func (SpectralMargin) Name() string { return "margin_bound" }

func (b SpectralMargin) keys(s measures.Setup) []string {
	if isLinear(layers.Of(s)) {
		return partKeys(b, "complexity", "rho", "ramp_loss", "pac_bayes")
	}
	return partKeys(b, "complexity", "rho", "ramp_loss")
}

// Plan checks the options and the architecture.
func (b SpectralMargin) Plan(s measures.Setup) (plan measures.Plan, err error) {
	if !(b.Rho >= 0 && kernel.Finite(b.Rho)) {
		return plan, fault.Inputf("rho must be a positive number, not %g", b.Rho)
	}
	b.Delta, err = filledDelta(b.Delta, s)
	return measures.Plan{Keys: b.keys(s), Options: b, Memory: s.Copies(16)}, cmp.Or(err, checkChain(layers.Of(s)))
}

// Measure evaluates every training row.
func (b SpectralMargin) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	s, keys := v.Setup(), b.keys(v.Setup())
	a := trainingAccount(b.Delta, s)
	pacBayes := a // which needs none of what the headline lacks below
	failed := func(err error) ([]measures.Value, error) {
		return bound.Undefined(err, keys, a.facts(keys[0]), pacBayes.facts(b.Name()+"/pac_bayes"))
	}
	g := layers.Of(s)
	if err := checkChain(g); err != nil {
		return nil, err
	}
	operators, err := g.Operators(v.Weights(), v.Statistics())
	if err != nil {
		return failed(err)
	}
	if slices.ContainsFunc(operators, hasBias) {
		a.lacks("the share of the biases, which the theorem does not allow")
	}
	if offset := g.Only(func(l layers.Layer) bool { return l.Function.AtZero != 0 }); offset != nil {
		a.lacks("the share of the " + string(offset[0].Kind) + "'s offset, as the theorem needs activations that keep 0")
	}
	train, err := sampleOf(ctx, v, s.Data.Train())
	if err != nil {
		return failed(err)
	}
	norms, err := layerNormsOf(ctx, v, g, operators)
	if err != nil {
		return failed(err)
	}
	squares, _ := inputSquares(s.Data)
	values := b.values(keys, a, norms, train.margins(), math.Sqrt(floats.Sum(squares)))
	if isLinear(g) {
		limit := langfordBound(leadsOf(train, operators[0]), operators[0], squares, pacBayes.nats)
		values = append(values, pacBayes.bound(keys[4], limit, "from the normalised margins of a linear model"))
	}
	return values, nil
}

func (b SpectralMargin) values(keys []string, a account, norms layerNorms, margins []float64, dataNorm float64) []measures.Value {
	complexity := measures.Value{Key: keys[1], Number: norms.complexity()}
	if !kernel.Finite(complexity.Number) {
		complexity = measures.Value{Key: keys[1], Undefined: tooLarge}
	}
	norms.spectral, norms.distance = a.roundUp(norms.spectral), a.roundUp(norms.distance)
	n := float64(len(margins))
	capacity := 48 * dataNorm * norms.complexity() * math.Sqrt(math.Log(2*norms.width*norms.width)) * math.Log(n) / n
	var best rampBound
	var ok bool
	if b.Rho > 0 {
		best = rampBoundAt(b.Rho, margins, capacity, a.nats)
	} else if best, ok = bestRampBound(margins, capacity, a.nats); !ok {
		return []measures.Value{
			a.undefined(keys[0], noPositiveMargin), complexity, {Key: keys[2], Undefined: noPositiveMargin}, {Key: keys[3], Undefined: noPositiveMargin},
		}
	}
	return []measures.Value{
		a.bound(keys[0], best.limit+8/n, "from the margins and the product of the layers' spectral norms"),
		complexity, {Key: keys[2], Number: best.rho}, {Key: keys[3], Number: best.loss},
	}
}

// layerNorms are what the covering number of a chain depends on.
type layerNorms struct {
	spectral []float64 // s, from above
	distance []float64 // b: the summed row norms of the weights minus the reference
	stretch  float64   // the product of the other layers' Lipschitz constants
	width    float64   // w: the most values that a weight layer takes or gives
}

// layerNormsOf takes θ₀ as the reference if no data had a say in it, and else zero.
func layerNormsOf(ctx context.Context, v measures.View, g layers.Graph, operators []linear.Operator) (norms layerNorms, err error) {
	s := v.Setup()
	var references []linear.Operator
	if !s.Imported && s.StartSawData == "" {
		if references, err = g.Without(layers.Layer.IsNormalisation).Operators(v.Initial().Weights(), nil); err != nil {
			return norms, err
		}
	}
	for l, o := range operators {
		spectral, err := o.SpectralBound(ctx)
		if err != nil {
			return norms, err
		}
		if references != nil {
			o = o.Minus(references[l])
		}
		norms.spectral, norms.distance = append(norms.spectral, spectral), append(norms.distance, o.RowNormSum())
		norms.width = max(norms.width, float64(o.In.Len()), float64(o.Out.Len()))
		measures.ReportProgress(ctx, l+1, len(operators))
	}
	norms.stretch = 1
	for _, l := range g.Without(hasOperator) {
		limit, _ := l.Lipschitz() // checkChain has asked for it
		norms.stretch *= limit
	}
	return norms, nil
}

// complexity is R = Πs·(Σ(b/s)^(2/3))^(3/2), written so that no s divides.
func (n layerNorms) complexity() float64 {
	sum := 0.0
	for l, b := range n.distance {
		sum += math.Pow(b*floats.Prod(n.spectral[:l])*floats.Prod(n.spectral[l+1:]), 2.0/3)
	}
	return n.stretch * math.Pow(sum, 1.5)
}
