package regions

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
)

// A Point is a place in a plane.
type Point = [2]float64

// margin is the space around the three rows, as a fraction of their extent.
const margin = 0.25

// Partition cuts a rectangle around three rows, in the plane through them, into
// at most limit regions. Coordinates are orthonormal, with a at the origin and b on
// the first axis. Each polygon is convex, with its corners anticlockwise.
func (n *Network) Partition(ctx context.Context, a, b, c []float32, limit int) (rows [3]Point, polygons [][]Point, err error) {
	x, err := n.points(a, b, c)
	if err != nil {
		return rows, nil, err
	}
	origin, first, second := rowOf(x, 0), rowOf(x, 1), rowOf(x, 2)
	floats.Sub(first, origin)
	floats.Sub(second, origin)
	rows[1][0] = normalise(first)
	rows[2][0] = floats.Dot(first, second)
	floats.AddScaled(second, -rows[2][0], first)
	rows[2][1] = normalise(second)
	left := min(0, rows[2][0])
	right := max(rows[1][0], rows[2][0])
	top := rows[2][1]
	if !(top > 1e-6*(right-left)) {
		return [3]Point{}, nil, fault.Inputf("the three rows lie on one line, and span no plane")
	}
	space := margin * max(right-left, top)
	left, right, top = left-space, right+space, top+space
	whole := cell{corners: []Point{{left, -space}, {right, -space}, {right, top}, {left, top}}}
	for _, p := range whole.corners {
		input := floats.AddScaledTo(make([]float64, len(origin)), origin, p[0], first)
		floats.AddScaled(input, p[1], second)
		whole.values = append(whole.values, input)
	}
	d := division{evaluator: n.evaluator(), limit: limit, tolerance: resolution * (right - left)}
	if err := d.divide(ctx, whole, 0, 0); err != nil {
		return rows, nil, err
	}
	return rows, d.polygons, nil
}

func normalise(x []float64) (length float64) {
	length = floats.Norm(x, 2)
	floats.Scale(1/length, x)
	return length
}

// A cell is a convex polygon, with a layer's input at each corner.
type cell struct {
	corners []Point
	values  [][]float64
}

// A division cuts cells up, depth first.
type division struct {
	evaluator
	limit     int
	tolerance float64 // a length
	polygons  [][]Point
}

// divide takes a cell from layer l on. That layer's outputs before unit are
// already affine on it.
func (d *division) divide(ctx context.Context, c cell, l, unit int) error {
	if l == len(d.layers) {
		d.polygons = append(d.polygons, c.corners)
		if len(d.polygons) > d.limit {
			return fault.Inputf("the plane has more than %d regions", d.limit)
		}
		return ctx.Err()
	}
	current := &d.layers[l]
	for units := ops.Size(current.Shape); !current.affine() && unit < units; unit++ {
		if parts := d.split(c, current, unit); len(parts) > 1 {
			for _, part := range parts {
				if err := d.divide(ctx, part, l, unit+1); err != nil {
					return err
				}
			}
			return nil
		}
	}
	var out matrix
	if err := d.through(l, &out, kernel.RowMajor(slices.Concat(c.values...), len(c.values), len(c.values[0]))); err != nil {
		return err
	}
	return d.divide(ctx, cell{c.corners, slices.Collect(slices.Chunk(out.Data, out.Cols))}, l+1, 0)
}

// split returns the parts of a cell on which one output of a layer is affine, or
// fewer than two if it is so on the whole.
func (d *division) split(c cell, l *layer, unit int) (parts []cell) {
	if l.kinks != nil {
		rest := c
		for _, kink := range slices.Backward(l.kinks) {
			above, below := d.halves(rest, l, func(v []float64) float64 { return v[unit] - kink })
			if below.corners == nil {
				break
			}
			if above.corners != nil {
				parts = append(parts, above)
				rest = below
			}
		}
		if parts == nil {
			return nil
		}
		return append(parts, rest)
	}
	for _, leader := range l.windows[unit] {
		part := c
		for _, rival := range l.windows[unit] {
			// A tie on the whole part goes to the earlier of the two.
			switch {
			case part.corners == nil:
			case rival < leader:
				part, _ = d.halves(part, l, func(v []float64) float64 { return v[leader] - v[rival] })
			case rival > leader:
				_, part = d.halves(part, l, func(v []float64) float64 { return v[rival] - v[leader] })
			}
		}
		if part.corners != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// halves returns the part of a cell where an affine function of a layer's inputs is positive,
// and the rest. Either has no corners if it has no area.
func (d *division) halves(c cell, l *layer, f func(values []float64) float64) (above, rest cell) {
	heights := make([]float64, 0, 8)
	for _, v := range c.values {
		heights = append(heights, f(v))
	}
	if slices.Min(heights) < 0 && slices.Max(heights) > 0 {
		d.level(c, heights)
	}
	if slices.Max(heights) <= 0 {
		return cell{}, c
	}
	if slices.Min(heights) >= 0 {
		return c, cell{}
	}
	for i, h := range heights {
		if h >= 0 {
			above.add(c.corners[i], c.values[i])
		}
		if h <= 0 {
			rest.add(c.corners[i], c.values[i])
		}
		if j := (i + 1) % len(heights); min(h, heights[j]) < 0 && max(h, heights[j]) > 0 {
			p, q, fraction := c.corners[i], c.corners[j], h/(h-heights[j])
			corner := Point{p[0] + fraction*(q[0]-p[0]), p[1] + fraction*(q[1]-p[1])}
			values := l.appendBetween(nil, c.values[i], c.values[j], fraction, d.tolerance/distance(p, q))
			above.add(corner, values)
			rest.add(corner, values)
		}
	}
	return above, rest
}

// level sets to 0 the height of each corner that the boundary passes within the tolerance.
func (d *division) level(c cell, heights []float64) {
	high, low := floats.MaxIdx(heights), floats.MinIdx(heights)
	slope := (heights[high] - heights[low]) / distance(c.corners[high], c.corners[low])
	for i, h := range heights {
		if math.Abs(h) <= slope*d.tolerance {
			heights[i] = 0
		}
	}
}

func (c *cell) add(corner Point, values []float64) {
	c.corners = append(c.corners, corner)
	c.values = append(c.values, values)
}

func distance(p, q Point) float64 { return math.Hypot(p[0]-q[0], p[1]-q[1]) }
