// Package hull finds the point of least norm in a convex hull, or in the sum of two. That is the dual of finding a
// hard margin.
package hull

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// Touching is the squared distance that a Gram matrix of entries up to 1 cannot tell from 0.
const Touching = 1e-12

// Shortest returns the shortest w = Σ weights[k]·z[support[k]] whose weights are not negative and sum to 1 on each
// side. It uses the algorithm of Wolfe 1976, "Finding the nearest point in a polytope".
//
// sides[i] is the side of the point zᵢ: all 0 for one hull, or 0 and 1 for two. productsWith(i) returns ⟨zᵢ, zⱼ⟩ for
// every j, and no point may be longer than 1. Rounding may end the search early, so the caller should check the
// duality gap.
func Shortest(ctx context.Context, sides []int, productsWith func(point int) []float64) (support []int, weights []float64, err error) {
	h := &hulls{sides: sides, count: slices.Max(sides) + 1, productsWith: productsWith}
	for side := range h.count {
		h.admit(slices.Index(sides, side))
		h.weights[side] = 1
	}
	h.approach(ctx)
	return h.support, h.weights, ctx.Err()
}

type hulls struct {
	productsWith func(point int) []float64
	sides        []int
	count        int // of sides
	support      []int
	weights      []float64
	columns      [][]float64 // for each point of the support, its products with every point
	// lower is the Cholesky factor, by rows, of the support's ⟨zᵢ, zⱼ⟩ + [i and j share a side].
	lower [][]float64
}

// approach is Wolfe's major cycle: it adds the point that most violates optimality, and minimises again. It terminates
// because w gets shorter each time, so that no support comes twice.
func (h *hulls) approach(ctx context.Context) {
	products := make([]float64, len(h.sides))
	for former := math.Inf(1); ctx.Err() == nil; {
		clear(products)
		for k, column := range h.columns {
			floats.AddScaled(products, h.weights[k], column)
		}
		var level [2]float64 // of ⟨w, zᵢ⟩, on each side's support
		for k, i := range h.support {
			level[h.sides[i]] += h.weights[k] * products[i]
		}
		for i, side := range h.sides {
			products[i] -= level[side]
		}
		for _, i := range h.support {
			products[i] = 0
		}
		square, worst := level[0]+level[1], floats.MinIdx(products)
		if square < Touching || square >= former || products[worst] >= -1e-11*square || !h.admit(worst) {
			return
		}
		h.descend()
		former = square
	}
}

// admit adds a point to the support with no weight, unless it lies in the support's affine span.
func (h *hulls) admit(point int) bool {
	column := h.productsWith(point)
	row := make([]float64, len(h.support))
	for k, i := range h.support {
		row[k] = column[i]
		if h.sides[i] == h.sides[point] {
			row[k]++
		}
	}
	h.forward(row)
	pivot := column[point] + 1 - floats.Dot(row, row)
	if pivot <= 0x1p-52 {
		return false
	}
	h.lower = append(h.lower, append(row, math.Sqrt(pivot)))
	h.support = append(h.support, point)
	h.weights = append(h.weights, 0)
	h.columns = append(h.columns, column)
	return true
}

// drop removes the k-th point from the support, and makes the factor triangular again by Givens rotations.
func (h *hulls) drop(k int) {
	h.support, h.weights = slices.Delete(h.support, k, k+1), slices.Delete(h.weights, k, k+1)
	h.columns, h.lower = slices.Delete(h.columns, k, k+1), slices.Delete(h.lower, k, k+1)
	for j := k; j < len(h.lower); j++ {
		cos, sin, _, _ := blas64.Rotg(h.lower[j][j], h.lower[j][j+1])
		for _, row := range h.lower[j:] {
			row[j], row[j+1] = cos*row[j]+sin*row[j+1], cos*row[j+1]-sin*row[j]
		}
		h.lower[j] = h.lower[j][:j+1]
	}
}

// forward replaces b by L⁻¹b.
func (h *hulls) forward(b []float64) {
	for i, row := range h.lower {
		b[i] = (b[i] - floats.Dot(row[:i], b[:i])) / row[i]
	}
}

// descend is Wolfe's minor cycle: it moves the weights towards affineBest, and drops each point whose weight reaches 0
// on the way.
func (h *hulls) descend() {
	for {
		target := h.affineBest()
		step, spent := 1.0, -1
		for k, t := range target {
			if reach := h.weights[k] / (h.weights[k] - t); t < 0 && reach <= step {
				step, spent = reach, k
			}
		}
		for k, t := range target {
			h.weights[k] = max(0, (1-step)*h.weights[k]+step*t)
		}
		if spent < 0 {
			return
		}
		h.drop(spent)
	}
}

// affineBest returns the weights, of any sign, that make w shortest and sum to 1 on each side.
// With E marking the sides and V = L⁻¹E, they are L⁻ᵀV(VᵀV)⁻¹·1.
func (h *hulls) affineBest() []float64 {
	v := [2][]float64{make([]float64, len(h.support)), make([]float64, len(h.support))}
	for k, i := range h.support {
		v[h.sides[i]][k] = 1
	}
	for _, marks := range v[:h.count] {
		h.forward(marks)
	}
	a, b, c := floats.Dot(v[0], v[0]), floats.Dot(v[0], v[1]), floats.Dot(v[1], v[1])
	if h.count == 1 {
		c = 1
	}
	best := v[0]
	floats.Scale((c-b)/(a*c-b*b), best)
	floats.AddScaled(best, (a-b)/(a*c-b*b), v[1])
	for i, row := range slices.Backward(h.lower) {
		best[i] /= row[i]
		floats.AddScaled(best[:i], -best[i], row[:i])
	}
	return best
}
