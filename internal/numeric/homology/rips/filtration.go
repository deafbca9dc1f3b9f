package rips

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/parallel"
)

// A point is a row of the distance matrix.
type point = uint16

// An edge joins points a < b.
type edge struct {
	length float64
	a, b   point
}

// compareEdges is the total order of the filtration: by length, then by ends.
func compareEdges(x, y edge) int {
	switch {
	case x.length < y.length:
		return -1
	case x.length > y.length:
		return 1
	case x.a != y.a:
		return int(x.a) - int(y.a)
	}
	return int(x.b) - int(y.b)
}

// filtration returns the edges no longer than the enclosing radius, in order.
func filtration(ctx context.Context, distances *mat.SymDense, threads int) ([]edge, error) {
	radius, err := enclosingRadius(ctx, distances)
	if err != nil {
		return nil, err
	}
	// This is a bucket sort: edges go into buckets of equal width, which are then sorted in parallel.
	buckets := distances.SymmetricDim() * 16
	bucket := func(e edge) int {
		if e.length == radius {
			return buckets
		}
		return int(e.length / radius * float64(buckets))
	}
	starts := make([]int, buckets+2)
	if err := eachEdge(ctx, distances, radius, func(e edge) { starts[bucket(e)+1]++ }); err != nil {
		return nil, err
	}
	for i := range buckets + 1 {
		starts[i+1] += starts[i]
	}
	edges := make([]edge, starts[buckets+1])
	next := slices.Clone(starts)
	if err := eachEdge(ctx, distances, radius, func(e edge) {
		i := bucket(e)
		edges[next[i]] = e
		next[i]++
	}); err != nil {
		return nil, err
	}
	return edges, parallel.For(ctx, threads, buckets+1, func(_, i int) {
		slices.SortFunc(edges[starts[i]:starts[i+1]], compareEdges)
	})
}

// eachEdge visits the edges no longer than radius.
func eachEdge(ctx context.Context, distances *mat.SymDense, radius float64, visit func(edge)) error {
	raw := distances.RawSymmetric()
	for a := 0; a < raw.N && ctx.Err() == nil; a++ {
		for b := a + 1; b < raw.N; b++ {
			if length := raw.Data[a*raw.Stride+b]; length <= radius {
				visit(edge{length, point(a), point(b)})
			}
		}
	}
	return ctx.Err()
}

// enclosingRadius checks the distances and returns minₐ max_b d(a, b). From there
// on the complex is a cone, which has one component and no cycle.
func enclosingRadius(ctx context.Context, distances *mat.SymDense) (float64, error) {
	raw := distances.RawSymmetric()
	farthest := make([]float64, raw.N)
	radius := math.MaxFloat64
	for a := 0; a < raw.N && ctx.Err() == nil; a++ {
		for b := a + 1; b < raw.N; b++ {
			d := raw.Data[a*raw.Stride+b]
			if !(d >= 0 && d <= math.MaxFloat64) {
				return 0, fault.Inputf("the distance between points %d and %d is %v; it must be finite and not negative", a, b, d)
			}
			farthest[a], farthest[b] = max(farthest[a], d), max(farthest[b], d)
		}
		radius = min(radius, farthest[a])
	}
	return radius, ctx.Err()
}
