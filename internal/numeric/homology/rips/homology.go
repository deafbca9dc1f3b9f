package rips

// homology follows the components and cycles of the complex as edges enter.
type homology struct {
	diagrams  Diagrams
	component []int // a label for each point
	cycles    *cycles

	// By pair of points. An edge's class is that of the cycle it closes in the
	// spanning forest. It is worked out from the apex when first needed.
	class []class
	apex  []point
}

func newHomology(points int) *homology {
	pairs := points * (points - 1) / 2
	h := &homology{
		component: make([]int, points), cycles: newCycles(),
		class: make([]class, pairs), apex: make([]point, pairs),
	}
	for p := range h.component {
		h.component[p] = p
	}
	return h
}

// pair numbers the pairs of distinct points.
func pair(a, b point) int {
	low, high := int(min(a, b)), int(max(a, b))
	return high*(high-1)/2 + low
}

// enter adds an edge and its triangles, given a point from each component of its lune.
func (h *homology) enter(e edge, apexes []point) {
	switch {
	case len(apexes) > 0:
		h.apex[pair(e.a, e.b)] = apexes[0]
		for _, apex := range apexes[1:] {
			h.fill(e, apex)
		}
	case h.component[e.a] == h.component[e.b]:
		h.class[pair(e.a, e.b)] = h.cycles.create(e.length)
	default:
		h.class[pair(e.a, e.b)] = zero
		h.join(e)
	}
}

// join merges the components at an edge's ends.
func (h *homology) join(e edge) {
	kept, lost := h.component[e.a], h.component[e.b]
	for p, label := range h.component {
		if label == lost {
			h.component[p] = kept
		}
	}
	if e.length > 0 {
		h.diagrams.H0 = append(h.diagrams.H0, Bar{0, e.length})
	}
}

// fill adds the triangle of an edge and a point of its lune.
func (h *homology) fill(e edge, apex point) {
	if h.cycles.living == 0 {
		return
	}
	birth, killed := h.cycles.bound(h.classOf(e.a, e.b), h.classOf(e.a, apex), h.classOf(e.b, apex))
	if killed && birth < e.length {
		h.diagrams.H1 = append(h.diagrams.H1, Bar{birth, e.length})
	}
}

// classOf returns the class of an edge that has entered.
func (h *homology) classOf(a, b point) class {
	i := pair(a, b)
	if h.class[i] == unknown {
		h.class[i] = h.cycles.add(h.classOf(a, h.apex[i]), h.classOf(b, h.apex[i]))
	}
	return h.class[i]
}
