package figure

import "slices"

// slack keeps what rounding has put just outside a box.
const slack = 1e-6

func (b box) contains(p point) bool {
	return p.x >= b.left-slack && p.x <= b.right+slack && p.y >= b.top-slack && p.y <= b.bottom+slack
}

// depths returns how far p lies inside each edge.
func (b box) depths(p point) [4]float64 {
	return [4]float64{p.x - b.left + slack, b.right - p.x + slack, p.y - b.top + slack, b.bottom - p.y + slack}
}

// crossing returns where the way from a point inside an edge to one outside meets it.
func (b box) crossing(in, out point, side int) point {
	t := b.depths(in)[side] / (b.depths(in)[side] - b.depths(out)[side])
	return point{in.x + t*(out.x-in.x), in.y + t*(out.y-in.y)}
}

// cut returns the part of a segment within the box, if there is one.
func (b box) cut(from, to point) (point, point, bool) {
	for side := range 4 {
		switch fromOut, toOut := b.depths(from)[side] < 0, b.depths(to)[side] < 0; {
		case fromOut && toOut:
			return from, to, false
		case fromOut:
			from = b.crossing(to, from, side)
		case toOut:
			to = b.crossing(from, to, side)
		}
	}
	return from, to, true
}

// cutLine returns the pieces of a line within the box.
func (b box) cutLine(line []point) [][]point {
	var pieces [][]point
	joined := false
	for i := 1; i < len(line); i++ {
		from, to, ok := b.cut(line[i-1], line[i])
		if ok && !joined {
			pieces = append(pieces, []point{from})
		}
		if ok {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], to)
		}
		joined = ok && to == line[i]
	}
	return pieces
}

// cutArea returns the part of a polygon within the box, by Sutherland and Hodgman's method.
func (b box) cutArea(corners []point) []point {
	if !slices.ContainsFunc(corners, func(p point) bool { return !b.contains(p) }) {
		return corners
	}
	for side := range 4 {
		var kept []point
		for i, to := range corners {
			from := corners[(i+len(corners)-1)%len(corners)]
			switch fromIn, toIn := b.depths(from)[side] >= 0, b.depths(to)[side] >= 0; {
			case fromIn && toIn:
				kept = append(kept, to)
			case fromIn:
				kept = append(kept, b.crossing(from, to, side))
			case toIn:
				kept = append(kept, b.crossing(to, from, side), to)
			}
		}
		corners = kept
	}
	return corners
}
