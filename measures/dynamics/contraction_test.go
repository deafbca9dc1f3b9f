package dynamics

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
)

func gelu(x float64) float64    { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }
func sigmoid(x float64) float64 { return (1 + math.Tanh(x/2)) / 2 }

var activations = []struct {
	measures.Layer
	of func(float64) float64
}{
	{measures.Layer{Kind: measures.ReLU}, func(x float64) float64 { return max(x, 0) }},
	{measures.Layer{Kind: measures.LeakyReLU, Slope: 3}, func(x float64) float64 { return min(x, 3*x) }},
	{measures.Layer{Kind: measures.Tanh}, math.Tanh},
	{measures.Layer{Kind: measures.Sigmoid}, sigmoid},
	{measures.Layer{Kind: measures.GELU}, gelu},
}

func functionOf(l measures.Layer) kind.Activation {
	return layers.New(nil, []measures.Layer{l})[0].Function
}

func TestActivationsHaveTheirConstants(t *testing.T) {
	const reach, step = 5, 1e-3
	for _, rho := range activations {
		var steepest, highest float64
		for i := range int(2 * reach / step) {
			a, b := rho.of(float64(i)*step-reach), rho.of(float64(i+1)*step-reach)
			steepest, highest = max(steepest, math.Abs(b-a)/step), max(highest, math.Abs(a), math.Abs(b))
		}
		got := signal{mu: 1, size: reach}.activated(functionOf(rho.Layer))
		atMost(t, "twice the slope of "+string(rho.Kind), 2*steepest, got.mu)
		testutil.WantNearRelative(t, "μ of "+string(rho.Kind), got.mu, 2*steepest, 2e-6)
		testutil.WantNearRelative(t, "c of "+string(rho.Kind), got.c, rho.of(0), 0)
		testutil.WantNearRelative(t, "the size of "+string(rho.Kind), got.size, highest, 1e-6)
	}
}

// rademacher returns E max ‖Σ σᵢzᵢ/n‖∞ over a class, whose members hold a column zᵢ for each row, from every σ.
func rademacher(class []*mat.Dense) (mean float64) {
	width, n := class[0].Dims()
	signs := make([]float64, n)
	for pattern := range 1 << n {
		for i := range signs {
			signs[i] = float64(pattern>>i&1*2 - 1)
		}
		best := 0.0
		for at := range len(class) * width {
			best = max(best, math.Abs(floats.Dot(signs, class[at/width].RawRowView(at%width))))
		}
		mean += best / float64(n<<n)
	}
	return mean
}

// Changing the signs of weights changes no norm, so that gives a class which the constants must cover.
func TestMixingsContractAsStated(t *testing.T) {
	const width, n, variants = 3, 5, 12
	property.Check(t, func(t *rapid.T) {
		r, scale := source(rapid.Uint64().Draw(t, "seed")), rapid.SampledFrom([]float64{0.01, 1, 30})
		rho, block := activations[r.IntN(len(activations))], systems.Block{GLU: rapid.Bool().Draw(t, "glu")}
		block.Activation = functionOf(rho.Layer)
		if block.GLU {
			block.Activation = functionOf(measures.Layer{Kind: measures.GELU})
		}
		for range 1 + r.IntN(2) {
			block.Mixing = append(block.Mixing, systems.Affine{
				Weight: gaussian(r, width, width, scale.Draw(t, "weights")), Bias: gaussian(r, 1, width, scale.Draw(t, "biases")).RawRowView(0),
			})
		}
		applied := func(a systems.Affine, z *mat.Dense, biased float64) *mat.Dense {
			var weight, y mat.Dense
			weight.Apply(func(_, _ int, w float64) float64 { return math.Copysign(w, r.NormFloat64()) }, a.Weight)
			y.Mul(&weight, z)
			y.Apply(func(i, _ int, x float64) float64 { return x + biased*a.Bias[i] }, &y)
			return &y
		}
		mix := func(y *mat.Dense) *mat.Dense {
			if block.GLU {
				y.Apply(func(_, _ int, x float64) float64 { return gelu(x) }, y)
				gate := applied(block.Mixing[0], y, 0)
				y.Apply(func(i, j int, v float64) float64 { return v * sigmoid(gate.At(i, j)) }, y)
				return y
			}
			for k, layer := range block.Mixing {
				if k > 0 {
					y.Apply(func(_, _ int, x float64) float64 { return rho.of(x) }, y)
				}
				y = applied(layer, y, 1)
			}
			return y
		}

		input := gaussian(r, width, n, scale.Draw(t, "inputs"))
		got := signal{mu: 1, size: floats.Norm(input.RawMatrix().Data, math.Inf(1))}.mixed(block)
		var outputs []*mat.Dense
		for range variants {
			y := mix(mat.DenseCopyOf(input))
			atMost(t, "an output", floats.Norm(y.RawMatrix().Data, math.Inf(1)), got.size)
			outputs = append(outputs, y)
		}
		atMost(t, "the complexity", rademacher(outputs), got.mu*rademacher([]*mat.Dense{input})+got.c/math.Sqrt(n))
	})
}

// A gate's steepest slope, where one value opens the gate of another, is a quarter of its gain.
func TestAGateIsAsSteepAsStated(t *testing.T) {
	const size, weight, step = 50, 7, 1e-7
	slope := ((size+step)*sigmoid(weight*step) - size*sigmoid(0)) / step
	gain := signal{mu: 1, size: size}.gated(mat.NewDense(2, 2, []float64{0, weight, 0, 0})).mu
	testutil.WantNearRelative(t, "the slope, with the gate's value of ½ taken as 1", slope+0.5, gain/4, 1e-6)
}
