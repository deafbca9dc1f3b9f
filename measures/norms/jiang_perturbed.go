package norms

import (
	"context"
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
)

// risk is the δ in the magnitude-aware sharpness measures.
const risk = 0.05

// A divergence holds what the PAC-Bayes expressions need besides the size of the perturbation.
type divergence struct {
	rows   float64
	moves  []float64 // θ − θ₀
	square float64   // ‖θ − θ₀‖² or ‖θ‖²: the distance from the prior's centre
}

func (d divergence) confidence(size float64) float64 { return math.Log(d.rows/size) + 10 }

// plain is square·factor/(4·size²) + ln(n/size) + 10.
func (d divergence) plain(size, factor float64) float64 {
	return d.square*factor/(4*size*size) + d.confidence(size)
}

// magnitudeAware is ¼ Σᵢ ln((ε² + (size² + factor)·square/ω)/(ε² + size²·movesᵢ²)) + ln(n/size) + 10.
func (d divergence) magnitudeAware(size, factor float64) float64 {
	const floor = flatness.Floor * flatness.Floor
	prior, total := floor+(size*size+factor)*d.square/float64(len(d.moves)), 0.0
	for _, move := range d.moves {
		total += math.Log(prior / (floor + square(size*move)))
	}
	return total/4 + d.confidence(size)
}

// perturbations fills in the measures of average-case and worst-case flatness. They are of
// θ as it is stored, since that is what is perturbed.
func (j Jiang) perturbations(ctx context.Context, v measures.View, p parts) error {
	setup, search := v.Setup(), flatness.Flatness{Rows: j.Rows}
	orig := divergence{rows: float64(setup.Data.Train().Len()), square: kernel.SumSquares(measures.Flatten(v.Weights()))}
	if !setup.LacksStart() {
		orig.moves = travelled(v)
	}
	init, omega := orig, float64(setup.Params)
	init.square = kernel.SumSquares(init.moves)

	for _, family := range []struct {
		name       string
		size       func(context.Context, measures.View, flatness.Scaling) (measures.Value, error)
		scaling    flatness.Scaling
		expression func(d divergence, size, factor float64) float64
		factor     float64
	}{
		{"pacbayes", search.Deviation, flatness.Plain, divergence.plain, 1},
		{"pacbayes_mag", search.Deviation, flatness.MagnitudeAware, divergence.magnitudeAware, 1},
		{"sharpness", search.Radius, flatness.Plain, divergence.plain, math.Log(2 * omega)},
		{"sharpness_mag", search.Radius, flatness.MagnitudeAware, divergence.magnitudeAware, 4 * math.Log(2*omega/risk)},
	} {
		size, err := family.size(ctx, v, family.scaling)
		if err != nil {
			return err
		}
		p[family.name+"_flatness"] = derived(size, inverseSquare)
		for suffix, d := range map[string]divergence{"_init": init, "_orig": orig} {
			value := measures.Value{Undefined: measures.ErrNoStart.Error()}
			if !setup.LacksStart() || suffix == "_orig" && family.scaling == flatness.Plain {
				value = derived(size, func(size float64) float64 { return family.expression(d, size, family.factor) })
			}
			p[family.name+suffix] = value
		}
	}
	return nil
}
