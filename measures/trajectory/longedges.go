package trajectory

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A far point, or a jump between two parts of a path, puts one very long edge into a spanning tree.
// Its length then depends on whether a subset happens to hold it, and not on the dimension.

const (
	outlierRatio  = 3    // a long edge is over this many times as long as the longest of the rest
	mostLongEdges = 10   // more of them are a part of the set's shape
	decisiveShift = 0.25 // if they move the dimension by more than this fraction, it is undefined
)

// longEdges counts the outliers at the end of an ascending list of edge lengths. It counts at most a quarter of the
// edges of the smallest subset's tree.
func longEdges(tree []float64, smallestSubset int) int {
	for count := min(mostLongEdges, (smallestSubset-1)/4); count > 0; count-- {
		if first := len(tree) - count; tree[first] > outlierRatio*tree[first-1] {
			return count
		}
	}
	return 0
}

// shortened returns a copy of an ascending list of edge lengths in which the last count are cut to the length of the
// one before them. Dropping them instead would steepen the fit, as small subsets would lose a larger fraction of their
// edges.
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
		j = slices.Index(upper.Data[i*upper.Stride+i+1:i*upper.Stride+upper.N], distance)
		if j >= 0 {
			break
		}
	}
	return i, i + 1 + j
}
