package bounds

import (
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// checkChain declines a network unless each layer feeds the next one alone, and its
// batch normalisation can be folded.
func checkChain(s measures.Setup) error {
	for _, l := range s.Layers {
		if l.Kind == measures.Add || l.Kind == measures.Other {
			return measures.NotApplicable("the norms bound a plain chain of layers only, and %s is not part of one", l.Name)
		}
	}
	_, err := linear.Names(s)
	return err
}

// isLinear reports whether a chain is one dense layer and nothing else.
func isLinear(s measures.Setup) bool {
	rest := slices.DeleteFunc(slices.Clone(s.Layers), func(l measures.Layer) bool {
		return l.Kind == measures.Dropout || l.Kind == measures.BatchNorm
	})
	return len(rest) == 1 && rest[0].Kind == measures.Dense
}

func hasWeights(l measures.Layer) bool { return l.Kind == measures.Dense || l.Kind == measures.Conv }

func hasBias(o linear.Operator) bool { return o.Bias != nil }

func units(l measures.Layer) float64 { return float64(linear.ImageOf(l.Shape).Len()) }

// steepest is the largest slope of an activation, and 1 for any other layer.
func steepest(l measures.Layer) float64 {
	switch l.Kind {
	case measures.LeakyReLU:
		return max(1, math.Abs(l.Slope))
	case measures.Sigmoid:
		return 0.25
	case measures.GELU:
		return 1.129 // at √2
	}
	return 1
}

// lipschitz bounds how far a layer without weights can stretch a Euclidean distance.
func lipschitz(l measures.Layer, input []int) float64 {
	overlap := func() float64 { return math.Ceil(float64(l.Size) / float64(l.Stride)) } // windows over one pixel, each way
	switch l.Kind {
	case measures.MaxPool:
		return overlap()
	case measures.AvgPool:
		return overlap() / float64(l.Size)
	case measures.GlobalAvgPool:
		return 1 / math.Sqrt(float64(linear.ImageOf(input).Pixels()))
	}
	return steepest(l)
}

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
	unsigned, err := linear.Layers(v.Setup(), weights, statistics)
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
