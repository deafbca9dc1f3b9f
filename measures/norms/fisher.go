package norms

import (
	"context"
	"math"
	"slices"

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
	// A few badly fitted rows make up most of the norm. A sample that misses them understates
	// both the value and its error, so by default no row is left out.
	err := f.Rows.Fill(measures.All)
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

// foldedTheta returns the direction, among the parameters as they are stored, in which every folded weight and bias
// grows in proportion. To scale a folded layer is to scale the normalisation that ends it, and nothing before that.
// If that has no scale, it is to scale the layer before it, and the offset shift − mean/(standard deviation).
func foldedTheta(v measures.View) []float32 {
	direction := v.Weights()
	stored := map[string][]float32{}
	for _, t := range slices.Concat(direction, v.Statistics()) {
		stored[t.Name] = t.Floats()
	}
	g := layers.Of(v.Setup()).Folded()
	for _, l := range g {
		switch {
		case l.FixedScale():
			for c, mean := range stored[l.Name+".running_mean"] {
				stored[l.Name+".bias"][c] -= mean / float32(math.Sqrt(float64(stored[l.Name+".running_var"][c])+l.Epsilon))
			}
		case l.IsNormalisation():
			for before := l; before.Index != l.Host; {
				before = g[before.From[0]]
				clear(stored[before.Name+".weight"])
				clear(stored[before.Name+".bias"])
			}
		}
	}
	return measures.Flatten(direction)
}

// squaredSlopes returns ⟨θ, ∇ℓᵢ⟩² for each row.
func squaredSlopes(ctx context.Context, v measures.View, rows measures.Rows) (sample, error) {
	slopes, err := v.LossSlopes(ctx, rows, foldedTheta(v))
	if err != nil {
		return sample{}, err
	}
	s := sample{total: rows.From.Len()}
	for _, slope := range slopes.Float32s() {
		s.values = append(s.values, square(float64(slope)))
	}
	return s, nil
}
