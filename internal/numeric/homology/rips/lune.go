package rips

import "context"

// A graph holds a prefix of the filtration, as each point's set of neighbours.
type graph struct {
	edges     []edge
	entered   int      // the length of the prefix
	words     int      // in a set of points
	adjacency []uint64 // [points, words]

	unreached []word // of the lune being searched
	frontier  []word
}

func newGraph(points int, edges []edge) *graph {
	words := (points + 63) / 64
	return &graph{
		edges: edges, words: words, adjacency: make([]uint64, points*words),
		unreached: make([]word, words), frontier: make([]word, points+words),
	}
}

func (g *graph) neighbours(p point) []uint64 {
	return g.adjacency[int(p)*g.words:][:g.words]
}

// moveTo makes the graph hold just the edges before the given one.
func (g *graph) moveTo(rank int) {
	for _, e := range g.edges[min(g.entered, rank):max(g.entered, rank)] {
		g.neighbours(e.a)[e.b/64] ^= 1 << (e.b % 64)
		g.neighbours(e.b)[e.a/64] ^= 1 << (e.a % 64)
	}
	g.entered = rank
}

// endOfBirths returns the number of edges up to the last one with an empty lune.
func endOfBirths(ctx context.Context, points int, edges []edge) (int, error) {
	g := newGraph(points, edges)
	for rank := len(edges) - 1; rank >= 0; rank-- {
		if rank%blockEdges == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		g.moveTo(rank)
		if !g.hasLune(edges[rank]) {
			return rank + 1, nil
		}
	}
	return 0, nil
}

func (g *graph) hasLune(e edge) bool {
	ofB := g.neighbours(e.b)
	for i, ofA := range g.neighbours(e.a) {
		if ofA&ofB[i] != 0 {
			return true
		}
	}
	return false
}

// lunes holds, for each of a run of edges, an apex: one point from each component of its lune.
type lunes struct {
	points []point
	starts []int
}

func (l *lunes) apexes(i int) []point { return l.points[l.starts[i]:l.starts[i+1]] }

// findLunes fills dst for the edges of ranks from … to−1.
func (g *graph) findLunes(dst *lunes, from, to int) {
	points, starts := dst.points[:0], append(dst.starts[:0], 0)
	for rank := from; rank < to; rank++ {
		g.moveTo(rank)
		points = g.appendApexes(points, g.edges[rank])
		starts = append(starts, len(points))
	}
	dst.points, dst.starts = points, starts
}

// appendApexes appends the least point of each component of an edge's lune.
func (g *graph) appendApexes(apexes []point, e edge) []point {
	lune, size, ofB := g.unreached, 0, g.neighbours(e.b)
	for i, ofA := range g.neighbours(e.a) {
		lune[size] = word{i, ofA & ofB[i]}
		size += nonzero(ofA & ofB[i])
	}
	for lune = lune[:size]; len(lune) > 0; {
		apex := point(lune[0].take())
		apexes = append(apexes, apex)
		lune = g.removeReachable(lune, apex)
	}
	return apexes
}

// removeReachable takes out of a set all that a path within it joins to start.
func (g *graph) removeReachable(set []word, start point) []word {
	set, frontier := removeNeighbours(set, g.frontier[:0], g.neighbours(start))
	for next := 0; next < len(frontier) && len(set) > 0; {
		p := point(frontier[next].take())
		next += 1 - nonzero(frontier[next].bits)
		set, frontier = removeNeighbours(set, frontier, g.neighbours(p))
	}
	return set
}

// removeNeighbours moves a point's neighbours from a set to the end of the frontier.
func removeNeighbours(set, frontier []word, neighbours []uint64) ([]word, []word) {
	kept, queued := 0, len(frontier)
	frontier = frontier[:queued+len(set)]
	for _, w := range set {
		reached := w.bits & neighbours[w.index]
		frontier[queued], set[kept] = word{w.index, reached}, word{w.index, w.bits ^ reached}
		queued += nonzero(reached)
		kept += nonzero(w.bits ^ reached)
	}
	return set[:kept], frontier[:queued]
}

// nonzero is 1 or 0, without a branch that the processor would mispredict.
func nonzero(x uint64) int { return int((x | -x) >> 63) }
