package norms

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// FisherRao is √(mean over training rows of ⟨θ, ∇ℓᵢ⟩²) (Liang 2019), θ being the
// parameters with batch normalisation folded in.
type FisherRao struct {
	Rows measures.Count `help:"how many training rows to use, or all (default all)"`
}

// Name returns fisher_rao.
func (FisherRao) Name() string { return "fisher_rao" }

// Plan checks the options.
func (f FisherRao) Plan(s measures.Setup) (measures.Plan, error) {
	_, err := layers.Of(s).Folded()
	// A few badly fitted rows make up most of the norm. A sample that misses them understates
	// both the value and its error, so by default no row is left out.
	err = cmp.Or(f.Rows.Fill(measures.All), err)
	plan := planOf(f)
	plan.Memory = s.Copies(8)
	return plan, err
}

// Measure returns the norm.
func (f FisherRao) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := f.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	squares, err := squaredSlopes(ctx, v, v.Sample(plan.Options.(FisherRao).Rows))
	if err != nil {
		return nil, err
	}
	return labelled(plan, derived(squares.mean(), math.Sqrt)), nil
}

// squaredSlopes returns ⟨θ, ∇ℓᵢ⟩² for each row. Scaling a folded layer is the same as
// scaling the batch normalisation that ends it, and nothing before that.
func squaredSlopes(ctx context.Context, v measures.View, rows measures.Rows) (sample, error) {
	absorbed, err := layers.Of(v.Setup()).Folded()
	if err != nil {
		return sample{}, err
	}
	direction := v.Weights()
	for _, t := range direction {
		if layer, _, _ := strings.Cut(t.Name, "."); absorbed[layer] {
			clear(t.Floats())
		}
	}
	slopes, err := v.LossSlopes(ctx, rows, measures.Flatten(direction))
	if err != nil {
		return sample{}, err
	}
	s := sample{total: rows.From.Len()}
	for _, slope := range slopes.Float32s() {
		s.values = append(s.values, square(float64(slope)))
	}
	return s, nil
}
