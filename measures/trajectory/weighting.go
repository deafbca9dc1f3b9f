package trajectory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
)

const (
	// closest is the least t·d that tells two points apart: exp(−t·d) keeps five
	// digits of it.
	closest         = 1e-11
	largestResidual = 1e-8
)

// weighting solves Zβ = 1, where Z_ij = exp(−scale·d_ij) over the distinct points.
// The residual is the largest entry of |Zβ − 1|.
func weighting(ctx context.Context, distances *mat.SymDense, scale float64, threads int) (weights []float64, residual float64, err error) {
	longest, _, err := diameter(distances)
	if longest == 0 {
		return nil, 0, cmp.Or(err, errFrozen)
	}
	z := similarity{distances, distinct(distances, closest/scale), scale}
	n := len(z.points)
	if n == 1 {
		return nil, 0, measures.Undefined("at scale %.4g no two points can be told apart: take a larger one", scale)
	}
	factors, err := factorise(ctx, n, z.at, threads)
	if err != nil {
		return nil, 0, err
	}
	weights = slices.Repeat([]float64{1}, n)
	factors.solve(weights)
	if residual, err = z.residual(ctx, weights, threads); err != nil {
		return nil, 0, err
	}
	if math.IsNaN(residual) || residual > largestResidual {
		return nil, 0, measures.Undefined("the similarity matrix is too near singular: the residual is %.2g", residual)
	}
	return weights, residual, nil
}

// distinct merges points that lie within radius of each other. It returns the indices of those that are farther than
// radius from every point kept before them.
func distinct(distances *mat.SymDense, radius float64) (kept []int) {
	merged := make([]bool, distances.SymmetricDim())
	for i := range merged {
		if merged[i] {
			continue
		}
		kept = append(kept, i)
		for j := i + 1; j < len(merged); j++ {
			merged[j] = merged[j] || distances.At(i, j) <= radius
		}
	}
	return kept
}

// A similarity is the matrix exp(−scale·d) of some points.
type similarity struct {
	distances *mat.SymDense
	points    []int
	scale     float64
}

func (z similarity) at(i, j int) float64 {
	if i == j {
		return 1
	}
	return flush(math.Exp(-z.scale * z.distances.At(z.points[i], z.points[j])))
}

func (z similarity) residual(ctx context.Context, weights []float64, threads int) (float64, error) {
	misses := make([]float64, len(weights))
	err := parallel.For(ctx, threads, len(weights), func(_, i int) {
		sum := -1.0
		for j, weight := range weights {
			sum += z.at(i, j) * weight
		}
		misses[i] = math.Abs(sum)
	})
	return slices.Max(misses), err
}
