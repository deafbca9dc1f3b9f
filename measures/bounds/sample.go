// Package bounds limits a classifier's error on new rows, from its training rows or
// from rows held out. The derivations are in docs/measures/bounds.md.
package bounds

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/internal/bound"
)

// A sample holds a network's outputs on the rows of a split that a bound counts, with their labels before any noise.
type sample struct {
	rows    measures.Rows
	outputs [][]float32
	labels  []int
}

func sampleOf(ctx context.Context, v measures.View, split *data.Rows) (sample, error) {
	rows := bound.Rows(split)
	outputs, err := finiteOutputs(ctx, v, rows)
	s := sample{rows: rows, outputs: outputs}
	for i := range outputs {
		s.labels = append(s.labels, split.CleanLabel(rows.At(i)))
	}
	return s, err
}

func finiteOutputs(ctx context.Context, v measures.View, rows measures.Rows) ([][]float32, error) {
	outputs, err := v.Outputs(ctx, rows)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outputs.Float32s(), func(x float32) bool { return !kernel.Finite(float64(x)) }) {
		return nil, measures.Undefined("an output of the network is not finite")
	}
	return slices.Collect(slices.Chunk(outputs.Float32s(), v.Setup().Data.Outputs())), nil
}

func (s sample) size() float64 { return float64(len(s.labels)) }

// errors counts the rows whose label is not the first of the largest outputs.
func (s sample) errors() (count int) {
	for i, f := range s.outputs {
		if slices.Index(f, slices.Max(f)) != s.labels[i] {
			count++
		}
	}
	return count
}

func (s sample) errorRate() float64 { return float64(s.errors()) / s.size() }

func (s sample) margins() []float64 {
	margins := make([]float64, len(s.labels))
	for i, f := range s.outputs {
		margins[i] = Margin(f, s.labels[i])
	}
	return margins
}

// Margin returns the label's output less the best other one.
func Margin(outputs []float32, label int) float64 {
	best := math.Inf(-1)
	for k, f := range outputs {
		if k != label {
			best = max(best, float64(f))
		}
	}
	return float64(outputs[label]) - best
}

// Ramp returns the ramp loss: 1 up to a margin of 0, and falling to 0 at rho.
func Ramp(margin, rho float64) float64 { return min(1, max(0, 1-margin/rho)) }

// inputSquares returns the sums of the squared training inputs that a bound counts, by row and by feature.
func inputSquares(set *data.Set) (rows, features []float64) {
	train := bound.Rows(set.Train())
	rows, features = make([]float64, train.Len()), make([]float64, set.Features())
	input := make([]float32, len(features))
	for i := range rows {
		train.Input(i, input)
		for j, x := range input {
			square := float64(x) * float64(x)
			rows[i] += square
			features[j] += square
		}
	}
	return rows, features
}
