// Package spanning finds the edge weights of extreme spanning trees, which are
// the deaths of zero-dimensional persistent homology.
//
// Ties can allow several trees, but all have the same weights. A weight of 0 is
// an edge like any other, and the triangle inequality need not hold. No weight
// may be NaN.
package spanning

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Minimum returns the edge lengths of a minimum spanning tree of the given
// points, or of all if points is nil, in ascending order.
//
// They are the heights at which single linkage merges clusters. Sibson's method
// finds those by adding one point at a time, and so, unlike Prim's, reads the
// stored triangle row by row if the points are in ascending order.
func Minimum(distances *mat.SymDense, points []int) []float64 {
	if points == nil {
		points = make([]int, distances.SymmetricDim())
		for i := range points {
			points[i] = i
		}
	}
	n := len(points)
	if n < 2 {
		return nil
	}
	upper := distances.RawSymmetric()
	l := linkage{make([]float64, n), make([]int, n)}
	reach := make([]float64, n)
	for i, point := range slices.Backward(points) {
		for j := i + 1; j < n; j++ {
			reach[j] = upper.Data[min(point, points[j])*upper.Stride+max(point, points[j])]
		}
		l.add(i, reach)
	}
	slices.Sort(l.height[1:])
	return l.height[1:]
}

// A linkage is the pointer representation of Sibson's SLINK (1973). height[j] is the height at which the cluster of
// point j first contains a point of lower index, and lowest[j] is the lowest index that it then contains.
type linkage struct {
	height []float64
	lowest []int
}

// add joins point i to those after it. reach has its distances to them, and is overwritten.
func (l linkage) add(i int, reach []float64) {
	height, lowest := l.height[:len(reach)], l.lowest[:len(reach)]
	height[i], lowest[i] = math.Inf(1), i
	for j := len(reach) - 1; j > i; j-- {
		onward, next := reach[j], lowest[j]
		if onward <= height[j] {
			onward, height[j], lowest[j] = height[j], onward, i
		}
		reach[next] = min(reach[next], onward)
	}
	for j := i + 1; j < len(reach); j++ {
		if height[j] >= height[lowest[j]] {
			lowest[j] = i
		}
	}
}
