package dynamics

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
	"github.com/gengap/gengap/measures/internal/bound"
)

// SSMBound is the bound term (μ·K_u + c)/√n of Rácz, Petreczky and Daróczy 2024, for a network
// in the form of models.SSM. It bounds the empirical Rademacher complexity of any one output, over
// the networks whose norms are no larger, whatever the length of the sequences.
//
// Its parts are /mu, /c and /input_norm, which is K_u: the largest ℓ2 norm of a training row.
type SSMBound struct{}

// Name returns ssm_bound.
func (SSMBound) Name() string { return "ssm_bound" }

// Plan declines a network of another form.
func (b SSMBound) Plan(s measures.Setup) (measures.Plan, error) {
	_, err := systems.StackOf(s, nil)
	return measures.Plan{Keys: []string{b.Name(), b.Name() + "/mu", b.Name() + "/c", b.Name() + "/input_norm"}}, err
}

// Measure returns the values in the order of the plan's keys.
func (b SSMBound) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := b.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	headline := gapTerm(plan.Keys[0])
	stack, err := systems.StackOf(v.Setup(), v.Weights())
	if err != nil {
		return bound.Undefined(err, plan.Keys, headline)
	}
	set := v.Setup().Data
	input := longestRow(set)
	whole, err := throughStack(ctx, v.Threads(), stack, input)
	if err != nil {
		return bound.Undefined(err, plan.Keys, headline)
	}
	headline.Number = (whole.mu*input + whole.c) / math.Sqrt(float64(set.Train().IndependentLen()))
	if !kernel.Finite(headline.Number) {
		return bound.Undefined(errOverflow, plan.Keys, headline)
	}
	headline.Note = "the loss's Lipschitz constant, the confidence term and the cost of reading the norms off trained weights are missing"
	return []measures.Value{
		headline,
		{Key: plan.Keys[1], Number: whole.mu}, {Key: plan.Keys[2], Number: whole.c}, {Key: plan.Keys[3], Number: input},
	}, nil
}

// gapTerm returns the facts of a complexity term. It has no δ, as it leaves the confidence term out.
func gapTerm(key string) measures.Value {
	return measures.Value{Key: key, Kind: measures.BoundTerm, On: measures.OnGap, Of: measures.Trained}
}

func longestRow(set *data.Set) float64 {
	row, longest := make([]float32, set.Features()), 0.0
	for i := range set.Train().Len() {
		set.Train().Input(i, row)
		longest = max(longest, kernel.SumSquares(row))
	}
	return math.Sqrt(longest)
}

// A signal is what is known of a layer's outputs z₁ … z_n, over all networks with the same limits on their
// norms: E sup ‖Σ σᵢzᵢ/n‖ ≤ (mu·K_u + c)/√n for random signs σ, and ‖zᵢ‖ ≤ size. The norm is
// that of ℓ2 up to the first system, and from there the largest value at any step.
type signal struct{ mu, c, size float64 }

// throughStack returns the signal of a network's outputs, for inputs of the given ℓ2 norm.
func throughStack(ctx context.Context, threads int, stack systems.Stack, input float64) (signal, error) {
	var layers []systems.Diagonal
	for _, b := range stack.Blocks {
		layers = append(layers, b.System)
	}
	gains, err := eachBlock(ctx, threads, layers, func(i int) blockValue {
		if i == 0 {
			return h2Value
		}
		return l1Value
	})
	if err != nil {
		return signal{}, err
	}
	var encoder mat.SVD
	if !encoder.Factorize(stack.Encoder.Weight, mat.SVDNone) {
		return signal{}, measures.Undefined("the singular values of %s did not converge", stack.Encoder.Name)
	}
	z := signal{mu: 1, size: input}.times(encoder.Values(nil)[0])
	for i, b := range stack.Blocks {
		if why := gains[i].Undefined; why != "" {
			return signal{}, measures.Undefined("%s", why)
		}
		z = z.times(gains[i].Number).mixed(b).plus(z.times(math.Abs(b.Skip)))
	}
	return z.affine(stack.Decoder), nil
}

func (z signal) times(gain float64) signal { return signal{gain * z.mu, gain * z.c, gain * z.size} }

func (z signal) plus(other signal) signal {
	return signal{z.mu + other.mu, z.c + other.c, z.size + other.size}
}

// constant is the signal of values that are the same for every row, as E|Σσᵢ/n| ≤ 1/√n.
func constant(size float64) signal { return signal{c: size, size: size} }

func (z signal) affine(a systems.Affine) signal {
	return z.times(infNorm(a.Weight)).plus(constant(floats.Norm(a.Bias, math.Inf(1))))
}

// activated applies ρ to each value. By Ledoux and Talagrand's contraction principle, ρ − ρ(0) costs
// twice its Lipschitz constant.
func (z signal) activated(rho kind.Activation) signal {
	return signal{2 * rho.MaxSlope * z.mu, 2*rho.MaxSlope*z.c + math.Abs(rho.AtZero), rho.Bound(z.size)}
}

// gated applies v ⊙ sigmoid(Wv). For |v| ≤ r, a·sigmoid(b) is √2-Lipschitz in the pair (a, b·r/4). Maurer's
// contraction for vectors costs another √2, and the absolute value 2, which makes 4·(1 + ‖W‖∞·r/4).
func (z signal) gated(weight *mat.Dense) signal {
	gain := 4 + infNorm(weight)*z.size
	return signal{gain * z.mu, gain * z.c, z.size}
}

// mixed applies a block's nonlinear part.
func (z signal) mixed(b systems.Block) signal {
	if b.GLU {
		return z.activated(b.Activation).gated(b.Mixing[0].Weight)
	}
	for i, layer := range b.Mixing {
		if i > 0 {
			z = z.activated(b.Activation)
		}
		z = z.affine(layer)
	}
	return z
}
