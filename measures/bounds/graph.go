package bounds

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// graphOf returns the network that the bounds from norms reason about: that of one view, with batch normalisation folded in.
func graphOf(s measures.Setup) layers.Graph { return layers.OneView(s).Folded() }

// checkLipschitz declines a network unless each layer has an operator or a known Lipschitz constant.
func checkLipschitz(g layers.Graph) error {
	_, err := g.OperatorNames()
	return cmp.Or(g.Require(func(l layers.Layer) bool {
		_, limited := l.Lipschitz()
		return hasOperator(l) || limited
	}, "a bound from norms needs a Lipschitz constant for every layer, and none is known for %s"), err)
}

// viewStretch limits √(the mean over a run's test views of ‖the view of x‖²)/‖x‖. The image and its mirror image
// keep the norm. Any further views are shifted, and have half of the weight. With its reflected edges, such a
// view holds a pixel at most four times.
func viewStretch(s measures.Setup) float64 {
	if s.Views > 2 {
		return math.Sqrt((1 + 4) / 2.0)
	}
	return 1
}

// hasOperator reports whether a layer is linear, or is folded into one that is.
func hasOperator(l layers.Layer) bool { return l.IsLinear() || l.IsNormalisation() }

// isLinear reports whether a network is one dense layer and nothing else.
func isLinear(s measures.Setup) bool {
	g := layers.Of(s).Folded().Without(layers.Layer.IsIdentity).Without(layers.Layer.IsNormalisation)
	return len(g) == 1 && g[0].Dense()
}

func hasBias(o linear.Operator) bool { return o.Bias != nil }

// mostCancellation is how many times larger than a folded layer its offsets may be.
// float32 then keeps 12 bits of the layer's output.
const mostCancellation = 1 << 12

// cancelling names a layer whose bias, mean and shift are far larger than what is left
// once they are folded, or returns "". Its outputs are rounding that no norm accounts for.
func cancelling(v measures.View, operators []linear.Operator) (string, error) {
	weights, statistics := v.Weights(), v.Statistics()
	for _, t := range slices.Concat(weights, statistics) {
		for i, x := range t.Floats() {
			if strings.HasSuffix(t.Name, ".running_mean") == (x > 0) { // so that all offsets add up
				t.Floats()[i] = -x
			}
		}
	}
	unsigned, err := layers.Of(v.Setup()).Operators(weights, statistics)
	for l, o := range unsigned {
		if hasBias(o) && slices.Max(o.Bias) > mostCancellation*math.Sqrt(slices.Max(rowSums(operators[l], square))) {
			return o.Name, err
		}
	}
	return "", err
}

func square(x float64) float64 { return x * x }

// rowSums returns Σf over each output neuron's weights and bias.
func rowSums(o linear.Operator, f func(float64) float64) []float64 {
	o = o.Map(f)
	sums := o.Apply(slices.Repeat([]float64{1}, o.In.Len()))
	if hasBias(o) {
		for i := range sums {
			sums[i] += o.Bias[i/o.Out.Pixels()]
		}
	}
	return sums
}
