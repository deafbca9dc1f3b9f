package norms

import (
	"context"
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// Params is the number of parameters, frozen or not.
type Params struct{}

// Name returns params.
func (Params) Name() string { return "params" }

// Plan accepts any network.
func (p Params) Plan(measures.Setup) (measures.Plan, error) { return planOf(p), nil }

// Measure returns the count.
func (p Params) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	return labelled(planOf(p), exact(float64(v.Setup().Params))), nil
}

// ParamNorm is ‖θ‖₂, over every parameter as it is stored.
type ParamNorm struct{}

// Name returns param_norm.
func (ParamNorm) Name() string { return "param_norm" }

// Plan accepts any network.
func (p ParamNorm) Plan(measures.Setup) (measures.Plan, error) { return planOf(p), nil }

// Measure returns the norm.
func (p ParamNorm) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	return labelled(planOf(p), exact(math.Sqrt(kernel.SumSquares(measures.Flatten(v.Weights()))))), nil
}

// InitDistance is ‖θ − θ₀‖₂, over every parameter as it is stored.
type InitDistance struct{}

// Name returns init_distance.
func (InitDistance) Name() string { return "init_distance" }

// Plan accepts any network.
func (d InitDistance) Plan(measures.Setup) (measures.Plan, error) { return planOf(d), nil }

// Measure returns the distance, which is undefined for weights imported without their start.
func (d InitDistance) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	if v.Setup().LacksStart() {
		return nil, measures.ErrNoStart
	}
	start, squares := v.Initial().Weights(), 0.0
	for i, now := range v.Weights() {
		before := start[i].Floats()
		for j, w := range now.Floats() {
			squares += square(float64(w) - float64(before[j]))
		}
	}
	return labelled(planOf(d), exact(math.Sqrt(squares))), nil
}

// travelled returns θ − θ₀ of a run that has a θ₀.
func travelled(v measures.View) []float64 {
	now, start := measures.Flatten(v.Weights()), measures.Flatten(v.Initial().Weights())
	difference := make([]float64, len(now))
	for i := range now {
		difference[i] = float64(now[i]) - float64(start[i])
	}
	return difference
}
