// Package rips computes Vietoris-Rips persistent homology in dimensions 0 and 1,
// with coefficients modulo 2.
//
// Edges enter one at a time, shortest first, in a total order. An edge's lune is
// the set of points already joined to both its ends, and decides what it does:
//
//   - With an empty lune it joins two components, or gives birth to a cycle.
//   - Otherwise it makes an apparent pair with one triangle, and is homologous to
//     that triangle's other two sides.
//   - Each further component of the lune offers one triangle that may kill a cycle.
//     Within a component the triangles are homologous, through tetrahedra.
//
// So nearly all triangles go unseen. Lunes are found in parallel, on bit sets. The
// few triangles left are reduced by annotating edges with their classes in the
// basis of living cycles: persistent cohomology with all cocycles kept at once.
package rips

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/parallel/progress"
)

const (
	maxPoints      = 1 << 15 // so a point fits 16 bits, and a pair 31
	blockEdges     = 512     // that a thread takes at a time
	blocksPerRound = 64
)

// A Bar is the life of a homology class.
type Bar struct{ Birth, Death float64 }

// Diagrams holds the finite bars of positive length, sorted by birth and then by
// death. Their ends are 0 or entries of the distance matrix, exactly.
type Diagrams struct{ H0, H1 []Bar }

// Workspace estimates the bytes that Persistence needs beside the matrix. Of 48 for
// each pair of points, 22 hold the edges; the rest allows for annotations, whose size
// depends on the data. Clouds and neurons fit. A matrix of independent random entries
// keeps far more cycles alive, and can need several times the estimate.
func Workspace(points int) int64 {
	n := float64(max(points, 0))
	return int64(min(48*n*(n-1)/2+1<<20, math.MaxInt64/2))
}

// Persistence returns the diagrams of a matrix of finite, non-negative distances.
// The diagonal is not read, and the triangle inequality need not hold. The result
// does not depend on the number of threads.
func Persistence(ctx context.Context, distances *mat.SymDense, threads int) (Diagrams, error) {
	if distances == nil {
		return Diagrams{}, fault.Inputf("persistent homology needs a distance matrix, and got nil")
	}
	n := distances.SymmetricDim()
	if n > maxPoints {
		return Diagrams{}, fault.Inputf("persistent homology takes at most %d points, and got %d", maxPoints, n)
	}
	threads = min(max(threads, 1), blocksPerRound)
	edges, err := filtration(ctx, distances, threads)
	if err != nil {
		return Diagrams{}, err
	}
	diagrams, err := sweep(ctx, n, edges, threads)
	if err != nil {
		return Diagrams{}, err
	}
	slices.SortFunc(diagrams.H1, func(x, y Bar) int {
		return cmp.Or(cmp.Compare(x.Birth, y.Birth), cmp.Compare(x.Death, y.Death))
	})
	return diagrams, nil
}

// sweep enters the edges in rounds, until every cycle has been born and has died.
func sweep(ctx context.Context, points int, edges []edge, threads int) (Diagrams, error) {
	births, err := endOfBirths(ctx, points, edges)
	if err != nil {
		return Diagrams{}, err
	}
	h := newHomology(points)
	graphs := make([]*graph, threads)
	blocks := make([]lunes, blocksPerRound)
	for done := 0; done < births || h.cycles.living > 0; {
		round := edges[done:min(done+blocksPerRound*blockEdges, len(edges))]
		err := parallel.For(ctx, threads, (len(round)+blockEdges-1)/blockEdges, func(worker, i int) {
			if graphs[worker] == nil {
				graphs[worker] = newGraph(points, edges)
			}
			from := done + i*blockEdges
			graphs[worker].findLunes(&blocks[i], from, min(from+blockEdges, len(edges)))
		})
		if err != nil {
			return Diagrams{}, err
		}
		for i, e := range round {
			apexes := blocks[i/blockEdges].apexes(i % blockEdges)
			if len(apexes) > 1 && ctx.Err() != nil {
				return Diagrams{}, ctx.Err()
			}
			h.enter(e, apexes)
		}
		done += len(round)
		progress.Report(ctx, done, len(edges))
	}
	progress.Report(ctx, len(edges), len(edges))
	return h.diagrams, nil
}
