package classical

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/random"
)

const (
	discardedFlights = 20
	mostBounces      = 10_000_000 // in one flight
)

// RandomSeparators draws count classifiers uniformly from the unit vectors w that have
// yᵢ·w·xᵢ > 0 for every row, y being one column of ±1: the interpolators among which a
// learner chooses. The options can have no intercept.
//
// The draws are steps of a Markov chain that starts at the SVM, so neighbours are correlated.
// It needs 8n² bytes for n rows, and more time the smaller the SVM's margin is.
func RandomSeparators(x, y mat.Matrix, count int, seed uint64, o Options) ([]*Linear, error) {
	if o.Intercept {
		return nil, fault.Inputf("random separators have no intercept; give x a constant column in its place")
	}
	if count < 1 {
		return nil, fault.Inputf("the count of separators is %d; it must be at least 1", count)
	}
	fit, walls, targets, err := o.begin(x, y)
	if err != nil {
		return nil, err
	}
	start, err := separate(fit, walls, targets, false)
	if err != nil {
		return nil, err
	}
	w := start.Weights.RawMatrix().Data
	floats.Scale(math.Sqrt(float64(len(w)))*start.Margin, w)
	gram := gramOf(strided(walls))
	velocity := make([]float64, len(w))
	var drawn []*Linear
	for flight := 0; len(drawn) < count; flight++ {
		source := random.New(seed, "separators").At(uint64(flight))
		for j := range velocity {
			velocity[j] = source.Normal()
		}
		if !fly(w, velocity, walls, gram) {
			return nil, fmt.Errorf("the separators are too few to draw from: the largest margin is %.2g", start.Margin)
		}
		if flight >= discardedFlights {
			unit := fit
			unit.Weights = mat.NewDense(len(w), 1, slices.Clone(w))
			unit.Weights.Scale(1/unit.Norm(), unit.Weights)
			drawn = append(drawn, &unit)
		}
	}
	return drawn, nil
}

// fly takes one step of exact Hamiltonian Monte Carlo (Pakman and Paninski 2014) for a standard normal w truncated to
// walls·w > 0. For a time of π/2, w follows w·cos t + v·sin t, and v is reflected in each wall that it meets. It
// reports false if that takes more than mostBounces reflections.
func fly(w, v []float64, walls, gram *mat.Dense) bool {
	along := func(x []float64) []float64 {
		return product(strided(walls), strided(mat.NewDense(len(x), 1, x))).RawMatrix().Data
	}
	heights, speeds, left := along(w), along(v), math.Pi/2
	for range mostBounces {
		// A wall is met when cot t = −speed/height.
		wall, cotangent := -1, math.Tan(math.Pi/2-left)
		for i, speed := range speeds {
			if height := max(0, heights[i]); -speed > cotangent*height {
				wall, cotangent = i, -speed/height
			}
		}
		t := math.Atan2(1, cotangent)
		turn(w, v, t)
		if wall < 0 {
			return true
		}
		turn(heights, speeds, t)
		left -= t
		push := -2 * speeds[wall] / gram.At(wall, wall)
		floats.AddScaled(v, push, walls.RawRowView(wall))
		floats.AddScaled(speeds, push, gram.RawRowView(wall))
	}
	return false
}

// turn advances a position and its velocity by a time t.
func turn(position, velocity []float64, t float64) {
	sin, cos := math.Sincos(t)
	blas64.Implementation().Drot(len(position), position, 1, velocity, 1, cos, sin)
}
