package flatness

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// A box is the set of θ + Σ u[j]·edge j with every |u[j]| ≤ 1. Each parameter belongs
// to one edge, so the edges are orthogonal.
type box struct {
	theta []float32
	reach []float64 // how far each parameter moves with its edge
	edge  []int     // of each parameter
	edges int
}

// fullBox has an edge for each parameter, of half-width relative·|θᵢ| + absolute.
func fullBox(theta []float32, relative, absolute float64) box {
	b := box{theta, make([]float64, len(theta)), make([]int, len(theta)), len(theta)}
	for i, w := range theta {
		b.reach[i] = relative*math.Abs(float64(w)) + absolute
		b.edge[i] = i
	}
	return b
}

// subspaceBox is {θ + Az : |z[j]| ≤ ε(|(A⁺θ)[j]| + 1)}. The parameters are distributed among the columns of A with random signs, so the columns are orthonormal and A⁺ = Aᵀ.
func subspaceBox(theta []float32, epsilon float64, edges int, random *rand.Rand) box {
	b := box{theta, make([]float64, len(theta)), random.Perm(len(theta)), min(edges, len(theta))}
	sizes, projection := make([]float64, b.edges), make([]float64, b.edges)
	for i := range b.edge {
		b.edge[i] %= b.edges
		sizes[b.edge[i]]++
	}
	for i, j := range b.edge {
		b.reach[i] = float64(2*random.IntN(2)-1) / math.Sqrt(sizes[j])
		projection[j] += b.reach[i] * float64(theta[i])
	}
	for i, j := range b.edge {
		b.reach[i] *= epsilon * (math.Abs(projection[j]) + 1)
	}
	return b
}

// An ascent maximises the mean loss within a box, by projected sign-gradient ascent. Each step moves every u[j] by the
// sign of its derivative: at first to a corner, and half as far after each step that does not raise the loss. Using
// only signs makes the path the same under any rescaling of the box.
type ascent struct {
	view   measures.View
	loss   meanLoss
	steps  int
	random *rand.Rand
	// enough, if set, sees the outputs at each point, and may end the ascent. The loss must be a frozen one.
	enough func(outputs []float32) (bool, error)
}

// climb returns the loss at the centre and the highest that it finds.
func (a ascent) climb(ctx context.Context, b box) (centre, highest float64, err error) {
	best, trial, slope := make([]float64, b.edges), make([]float64, b.edges), make([]float64, b.edges)
	point := make([]float32, len(b.theta))
	gradient := make([]float32, len(b.theta))
	stride := 2.0
	for step := 0; ; step++ {
		for i, w := range b.theta {
			point[i] = float32(float64(w) + b.reach[i]*trial[b.edge[i]])
		}
		there, loss, done, err := a.visit(ctx, point)
		if err != nil {
			return 0, 0, err
		}
		if step == 0 {
			centre, highest = loss, loss
		}
		gained := step == 0 || loss > highest
		highest = max(highest, loss)
		if done || step == a.steps {
			return centre, highest, nil
		}
		if gained {
			copy(best, trial)
			if err := a.loss.gradient(ctx, there, gradient); err != nil {
				return 0, 0, err
			}
			if !kernel.Finite(norm(gradient)) {
				return 0, 0, errOverflow
			}
			a.project(slope, b, gradient)
		} else {
			stride /= 2
		}
		for j, s := range slope {
			trial[j] = best[j]
			if s != 0 {
				trial[j] = max(-1, min(best[j]+math.Copysign(stride, s), 1))
			}
		}
		if slices.Equal(trial, best) { // a corner at which the loss rises outwards
			return centre, highest, nil
		}
	}
}

// project sets slope[j] to the derivative by u[j]. If all are 0, it picks a random direction instead.
func (a ascent) project(slope []float64, b box, gradient []float32) {
	clear(slope)
	for i, g := range gradient {
		slope[b.edge[i]] += b.reach[i] * float64(g)
	}
	if !slices.ContainsFunc(slope, func(s float64) bool { return s != 0 }) {
		for j := range slope {
			slope[j] = a.random.NormFloat64()
		}
	}
}

func (a ascent) visit(ctx context.Context, theta []float32) (there measures.View, loss float64, done bool, err error) {
	if there, err = a.view.With(theta); err != nil {
		return nil, 0, false, err
	}
	loss, outputs, err := a.loss.at(ctx, there)
	if err != nil {
		return nil, 0, false, err
	}
	if !kernel.Finite(loss) {
		return nil, 0, false, errOverflow
	}
	if a.enough != nil {
		done, err = a.enough(outputs)
	}
	return there, loss, done, err
}
