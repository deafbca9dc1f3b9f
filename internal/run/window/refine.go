package window

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// leastWideFraction is the fraction of ‖u‖² + ‖v‖² that ‖u − v‖² must reach. Inner products in
// float64, which are right to about 1e-15, then give it to 1e-7.
const leastWideFraction = 1e-8

// A wideGram sets the upper triangle of products to the float64 Gram matrix of the
// vectors of steps[1:], minus that of steps[0].
type wideGram func(ctx context.Context, products kernel.Matrix[float64], steps []int) error

func (s *scan) wideGram() wideGram {
	g := newGram[float64](s)
	return func(ctx context.Context, products kernel.Matrix[float64], steps []int) error {
		if s.ring.device != nil {
			return s.ring.device.Gram(ctx, products.Data, s.ring.vectors(steps))
		}
		clear(products.Data[:products.Rows*products.Cols])
		return s.chunks(ctx, steps, func(chunk [][]float32) error {
			return g.add(ctx, products, chunk, func(int) int { return 0 })
		})
	}
}

// refine finds the unknown distances in float64. For each cluster of points that
// unknown distances join, it takes the Gram matrix of the points minus one of
// them, the centre. That settles all distances to the centre and between its
// exact repeats, and all others but those tiny beside the cluster; these form
// smaller clusters in turn. A cluster of two is a direct computation.
func (s *scan) refine(ctx context.Context, result *mat.SymDense, scratch []float64) error {
	points, gram := make([]int, len(s.steps)), s.wideGram()
	for i := range points {
		points[i] = i
	}
	for pending := clusters(result, points); len(pending) > 0; {
		cluster := pending[0]
		middle := len(cluster) / 2
		cluster[0], cluster[middle] = cluster[middle], cluster[0]
		steps := make([]int, len(cluster))
		for i, point := range cluster {
			steps[i] = s.steps[point]
		}
		products := kernel.RowMajor(scratch, len(cluster)-1, len(cluster)-1)
		if err := gram(ctx, products, steps); err != nil {
			return err
		}
		for i, step := range steps[1:] {
			if !kernel.Finite(products.Data[i*products.Cols+i]) {
				return notFinite(steps[0], step)
			}
		}
		settle(result, cluster[0], cluster[1:], products)
		pending = append(pending[1:], clusters(result, cluster[1:])...)
	}
	return nil
}

// settle sets what distances it can from the Gram matrix of points minus the centre.
func settle(result *mat.SymDense, centre int, points []int, products kernel.Matrix[float64]) {
	n := len(points)
	for i, point := range points {
		own := products.Data[i*n+i]
		result.SetSym(centre, point, math.Sqrt(own))
		for j := i + 1; j < n; j++ {
			both := own + products.Data[j*n+j]
			if square := both - 2*products.Data[i*n+j]; square >= leastWideFraction*both {
				result.SetSym(point, points[j], math.Sqrt(square))
			}
		}
	}
}

// clusters returns the connected components, of two points or more, that the
// unknown distances make among the points. Each is in rising order.
func clusters(result *mat.SymDense, points []int) [][]int {
	var found [][]int
	for rest := slices.Sorted(slices.Values(points)); len(rest) > 0; {
		size := 1 // rest[:size] is the cluster so far
		for i := 0; i < size; i++ {
			for j := size; j < len(rest); j++ {
				if result.At(rest[i], rest[j]) == unknown {
					rest[size], rest[j] = rest[j], rest[size]
					size++
				}
			}
		}
		if size > 1 {
			slices.Sort(rest[:size])
			found = append(found, rest[:size])
		}
		rest = rest[size:]
	}
	return found
}
