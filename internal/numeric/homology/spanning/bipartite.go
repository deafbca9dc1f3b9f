package spanning

import (
	"math"
	"slices"
)

// MaximumBipartite returns the edge weights, in ascending order, of a maximum spanning tree of the
// complete bipartite graph between a matrix's rows and its columns. row writes one of its rows. The
// matrix must not be empty, and its elements must be finite.
//
// This is Borůvka's method: each pass over the matrix joins every component to another by its heaviest
// edge, which at least halves their number. It needs no copy of the matrix.
func MaximumBipartite(rows, cols int, row func(i int, dst []float64)) []float64 {
	type edge struct {
		to     int
		weight float64
	}
	f := newForest(rows + cols) // the columns, and then the rows
	weights, tree := make([]float64, cols), make([]float64, 0, len(f)-1)
	for len(tree) < len(f)-1 {
		f.flatten()
		heaviest := slices.Repeat([]edge{{weight: math.Inf(-1)}}, len(f)) // from each component, by its root
		for i := range rows {
			row(i, weights)
			own := f[cols+i]
			for j, w := range weights {
				other := f[j]
				if w > heaviest[own].weight && other != own {
					heaviest[own] = edge{other, w}
				}
				if w > heaviest[other].weight && other != own {
					heaviest[other] = edge{own, w}
				}
			}
		}
		// These edges can close a cycle only if all its weights are equal, so any one of it may go.
		for from, e := range heaviest {
			if !math.IsInf(e.weight, -1) && f.join(from, e.to) {
				tree = append(tree, e.weight)
			}
		}
	}
	slices.Sort(tree)
	return tree
}

// A forest has the parent of each vertex. The root of a component is its own parent.
type forest []int

func newForest(vertices int) forest {
	f := make(forest, vertices)
	for v := range f {
		f[v] = v
	}
	return f
}

func (f forest) root(v int) int {
	for f[v] != v {
		f[v] = f[f[v]]
		v = f[v]
	}
	return v
}

// flatten makes each vertex's parent its root.
func (f forest) flatten() {
	for v := range f {
		f[v] = f.root(v)
	}
}

// join merges the components of two vertices, and reports whether they were apart.
func (f forest) join(u, v int) bool {
	u, v = f.root(u), f.root(v)
	f[u] = v
	return u != v
}
