package bounds

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// Rademacher bounds the error by the ramp loss and the empirical Rademacher complexity
// of all networks whose norms are no larger. Its parts are upper bounds on complexities:
//
//   - frobenius, of one output, from Frobenius norms; for a linear model it is B·X/√n;
//   - inf_norm, of one output, from the largest absolute row sums;
//   - massart, of the errors of the whole architecture, from its growth function.
type Rademacher struct {
	Delta float64 `help:"the probability δ that the bound may fail (default 0.035)"`
}

// Name returns rademacher.
func (Rademacher) Name() string { return "rademacher" }

func (b Rademacher) keys() []string { return partKeys(b, "frobenius", "inf_norm", "massart") }

// Plan checks the options, and that some part applies.
func (b Rademacher) Plan(s measures.Setup) (measures.Plan, error) {
	delta, err := filledDelta(b.Delta, s)
	if g := layers.Of(s); checkPiecewiseLinear(g) != nil {
		err = cmp.Or(err, checkChain(g))
	}
	return measures.Plan{Keys: b.keys(), Options: Rademacher{delta}, Memory: s.Copies(8)}, err
}

// Measure evaluates every training row.
func (b Rademacher) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	s, keys := v.Setup(), b.keys()
	g := layers.Of(s)
	n, a := float64(s.Data.Train().IndependentLen()), trainingAccount(b.Delta, s)
	counted := measures.Value{Key: keys[3]}
	if err := checkPiecewiseLinear(g); err != nil {
		counted.Undefined = err.Error()
	} else {
		counted.Number = massart(growthOf(s, v.Weights()).logPatterns(n), n)
	}
	if err := checkChain(g); err != nil {
		why := err.Error()
		return []measures.Value{a.undefined(keys[0], why), {Key: keys[1], Undefined: why}, {Key: keys[2], Undefined: why}, counted}, nil
	}
	operators, err := g.Operators(v.Weights(), v.Statistics())
	if err != nil {
		return a.failed(err, keys...)
	}
	if name, err := cancelling(v, operators); err != nil {
		return a.failed(err, keys...)
	} else if name != "" {
		a.lacks("the rounding in " + name + ", whose offsets cancel")
	}
	train, err := sampleOf(ctx, v, s.Data.Train())
	if err != nil {
		return a.failed(err, keys...)
	}
	_, squares := inputSquares(s.Data)
	balls := []ball{infBall(g, operators, squares, n)}
	frobenius := measures.Value{Key: keys[1], Undefined: whyNotHomogeneous(g)}
	if frobenius.Undefined == "" {
		balls = append(balls, frobeniusBall(operators, squares, n))
		frobenius = balls[1].value(keys[1])
	}
	return []measures.Value{normBound(keys[0], a, train, balls), frobenius, balls[0].value(keys[2]), counted}, nil
}

// A ball is the set of networks with at most some norm in each layer.
type ball struct {
	name  string
	norms []float64
	// complexity bounds the empirical Rademacher complexity of one output.
	complexity func(norms []float64) float64
}

func (b ball) value(key string) measures.Value {
	if complexity := b.complexity(b.norms); kernel.Finite(complexity) {
		return measures.Value{Key: key, Number: complexity}
	}
	return measures.Value{Key: key, Undefined: tooLarge}
}

// normBound takes the best of the balls, which share δ.
func normBound(key string, a account, train sample, balls []ball) measures.Value {
	factor, margins := 4.0, train.margins()
	if classes := len(train.outputs[0]); classes > 2 {
		factor *= float64(classes)
	}
	a.nats += math.Log(float64(len(balls)))
	limit, name := math.Inf(1), ""
	for _, b := range balls {
		own := a
		capacity := factor * b.complexity(own.roundUp(b.norms))
		best, ok := bestRampBound(margins, capacity, own.nats)
		if !ok {
			return a.undefined(key, noPositiveMargin)
		}
		if best.limit < limit {
			limit, name = best.limit, b.name
		}
	}
	return a.bound(key, limit, "from the margins and the product of the layers' "+name)
}

// whyNotHomogeneous names a layer that rules the Frobenius bound out, if there is one.
func whyNotHomogeneous(g layers.Graph) string {
	rectified := false
	for _, l := range g {
		switch {
		case l.IsLinear():
			rectified = false
		case l.Function.Rectifier() && l.Function.MaxSlope == 1 && !rectified:
			rectified = true
		case l.Identity, l.IsNormalisation(), l.Pool != nil && !l.Pool.Max:
		default:
			return "it allows only one rectifier and average pooling between weight layers, and so not " + l.Name
		}
	}
	return ""
}

// frobeniusBall has the bound of Golowich, Rakhlin and Shamir. Biases are the weights
// of a constant 1, which each layer carries on while a later one needs it.
func frobeniusBall(operators []linear.Operator, squares []float64, n float64) ball {
	carried := func(from int) float64 {
		if slices.ContainsFunc(operators[from:], hasBias) {
			return 1
		}
		return 0
	}
	last, norms := len(operators)-1, make([]float64, len(operators))
	for l, o := range operators {
		if rows := rowSums(o, square); l < last {
			norms[l] = math.Sqrt(floats.Sum(rows) + carried(l+1))
		} else {
			norms[l] = math.Sqrt(slices.Max(rows))
		}
	}
	scale := (1 + math.Sqrt(2*math.Ln2*float64(last))) * math.Sqrt(floats.Sum(squares)+n*carried(0)) / n
	return ball{"Frobenius norms", norms, func(norms []float64) float64 { return scale * floats.Prod(norms) }}
}

// infBall peels one layer at a time, as Bartlett and Mendelson do. The graph must pass checkChain.
func infBall(g layers.Graph, operators []linear.Operator, squares []float64, n float64) ball {
	norms := make([]float64, len(operators))
	for l, o := range operators {
		norms[l] = slices.Max(rowSums(o, math.Abs))
	}
	ofInputs := math.Sqrt(2*slices.Max(squares)*math.Log(float64(2*len(squares)+1))) / n
	return ball{"∞-norms", norms, func(norms []float64) float64 {
		r := ofInputs // the complexity of the units so far, apart from their offsets
		sides := 1.0  // 1 while the units come with their negatives, and else 2
		offset := 0.0 // the largest constant that activations have added to a unit
		next := 0
		for _, l := range g {
			switch {
			case l.IsLinear():
				constants := 0.0 // each constant input of size 1 is worth 1/√n
				if offset > 0 {
					constants = max(1, offset)
				}
				if hasBias(operators[next]) {
					constants++
				}
				r = norms[next] * (sides*r + constants/math.Sqrt(n))
				sides, offset = 2, 0
				next++
			case l.IsMaxPool():
				r *= float64(l.Window().Len())
				sides = 2
			case l.IsActivation():
				slope, _ := l.Lipschitz() // checkChain has asked for it
				r *= slope
				sides, offset = 2, l.Function.Bound(offset)
			case l.Identity, l.IsNormalisation(), l.Pool != nil: // a mean stays within the convex hull
			default:
				return math.NaN()
			}
		}
		return r
	}}
}
