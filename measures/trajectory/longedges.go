package trajectory

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A far point, or a jump between two stretches, puts one very long edge into a spanning tree.
// Its length then depends on whether a subset happens to hold it, and not on the dimension.

const (
	standsOut     = 3    // times the length of the next edge
	mostLongEdges = 10   // more of them are a part of the set's shape
	decisiveShift = 0.25 // the share by which they must move a dimension to decide it
)

// longEdges counts the edges at the end of a rising list that stand out from all before them.
// They are at most a quarter of the smallest subset's.
func longEdges(tree []float64, smallestSubset int) int {
	for count := min(mostLongEdges, (smallestSubset-1)/4); count > 0; count-- {
		if first := len(tree) - count; tree[first] > standsOut*tree[first-1] {
			return count
		}
	}
	return 0
}

// shortened returns a rising list of edges in which the last few are as long as the one before them.
// Leaving them out would steepen the fit, as small subsets would lose a larger share of their edges.
func shortened(tree []float64, count int) []float64 {
	kept := len(tree) - count
	return slices.Concat(tree[:kept], slices.Repeat(tree[kept-1:kept], count))
}

// describeLongEdges names the ends of the longest edge, as a clause.
func describeLongEdges(of points, tree []float64, count int) string {
	longest, next := tree[len(tree)-1], tree[len(tree)-count-1]
	ends := of.pair(endsOf(of.distances, longest))
	if count == 1 {
		return fmt.Sprintf("one edge, between %s, is %.3g times as long as any other", ends, longest/next)
	}
	return fmt.Sprintf("%d edges stand out, and the longest, between %s, is %.3g times as long as any of the rest", count, ends, longest/next)
}

// endsOf returns the first two points that are at a distance, which must be in the matrix.
func endsOf(distances *mat.SymDense, distance float64) (i, j int) {
	upper := distances.RawSymmetric()
	for i = range upper.N {
		if j = slices.Index(upper.Data[i*upper.Stride+i+1:i*upper.Stride+upper.N], distance); j >= 0 {
			break
		}
	}
	return i, i + 1 + j
}
