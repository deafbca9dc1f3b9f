package layers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// PerLayer gives each linear layer the next of some numbers, and each other layer what rest returns for it.
func (g Graph) PerLayer(ofLinear []float64, rest func(Layer) float64) []float64 {
	numbers := make([]float64, len(g))
	for i, l := range g {
		if l.IsLinear() {
			numbers[i], ofLinear = ofLinear[0], ofLinear[1:]
		} else {
			numbers[i] = rest(l)
		}
	}
	return numbers
}

// LogGains returns, for each layer, the logarithm of a limit on how far its output moves when that of the
// layer source, or the Input, moves by 1. It is −∞ where no path leads. Distances are in the ℓp norm, in which
// layer i stretches none by more than factors[i].
//
// A sum adds the gains of its inputs, by the triangle inequality. So on a chain the gain is the product of the
// factors, and on a graph of sums it is that product summed over all paths. A concatenation takes the ℓp norm of its inputs' gains.
func (g Graph) LogGains(source int, factors []float64, p float64) []float64 {
	gains := slices.Repeat([]float64{math.Inf(-1)}, len(g))
	if source != Input {
		gains[source] = 0
	}
	var inputs []float64
	for i := source + 1; i < len(g); i++ {
		inputs = inputs[:0]
		for _, from := range g[i].From {
			switch from {
			case source:
				inputs = append(inputs, 0)
			case Input:
				inputs = append(inputs, math.Inf(-1))
			default:
				inputs = append(inputs, gains[from])
			}
		}
		gains[i] = g[i].joinLogs(inputs, p) + math.Log(factors[i])
	}
	return gains
}

// joinLogs returns the logarithm of the size of all that a layer reads, given those of its inputs.
func (l Layer) joinLogs(inputs []float64, p float64) float64 {
	switch {
	case !l.Concat:
		return floats.LogSumExp(inputs)
	case math.IsInf(p, 1):
		return slices.Max(inputs)
	}
	return floats.LogSumExp(floats.ScaleTo(make([]float64, len(inputs)), p, inputs)) / p
}

// LogGain is the last of LogGains: that of the network's output.
func (g Graph) LogGain(source int, factors []float64, p float64) float64 {
	return g.LogGains(source, factors, p)[len(g)-1]
}
