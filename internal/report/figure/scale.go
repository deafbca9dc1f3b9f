package figure

import (
	"math"
	"slices"
)

const (
	margin    = 0.04   // of a range, added on each side
	leastSpan = 1e-300 // narrower ranges would need ticks among the denormal numbers
	farAway   = 1e9    // in lengths of an axis: keeps arithmetic on what is cut off finite
)

// scale maps values to positions.
type scale struct {
	domain
	span             // in view; of the logarithms to base 10, if log
	from, to float64 // the positions of lo and hi
}

func (s *scale) transform(v float64) float64 {
	if s.log {
		return math.Log10(v)
	}
	return v
}

// fraction is 0 at lo and 1 at hi. Halves keep the differences finite.
func (s *scale) fraction(v float64) float64 {
	return max(-farAway, min(farAway, (s.transform(v)/2-s.lo/2)/s.halfWidth()))
}

func (s *scale) at(v float64) float64 { return s.from + s.fraction(v)*(s.to-s.from) }

func (s *scale) length() float64 { return math.Abs(s.to - s.from) }

// base is where bars start: at 0, or at the edge nearest to it.
func (s *scale) base() float64 {
	if s.log {
		return s.from
	}
	return s.at(max(s.lo, min(s.hi, 0)))
}

func (s span) halfWidth() float64 { return s.hi/2 - s.lo/2 }

func (s span) widened(by float64) span {
	return span{max(s.lo-by, -math.MaxFloat64), min(s.hi+by, math.MaxFloat64)}
}

// newScale views a range of values, and widens one that rounding could not tell from a point.
func newScale(d domain, values span) scale {
	s := scale{domain: d}
	if values.empty() {
		s.span = span{0, 1}
		return s
	}
	s.span = span{s.transform(values.lo), s.transform(values.hi)}
	size := max(math.Abs(s.lo), math.Abs(s.hi))
	switch {
	case d.log && s.hi-s.lo < 1e-9:
		s.span = s.widened(0.5)
	case d.log:
	case size == 0:
		s.span = span{-1, 1}
	case s.hi-s.lo < max(1e-12*size, leastSpan):
		s.span = s.widened(max(size/10, leastSpan))
	}
	return s
}

// scales chooses what the two axes show.
func (f Figure) scales(s *survey) (x, y scale) {
	axes := [2]Axis{f.X, f.Y}
	spans := [2]span{s.spans[alongX], s.spans[alongY]}
	for along, axis := range axes {
		for _, v := range axis.Include {
			if s.domains[along].places(v) {
				spans[along].add(v)
			}
		}
		if f.hasBars(dimension(along)) && !s.domains[along].log {
			spans[along].add(0)
		}
	}
	if has[Diagonal](f) {
		for along := range spans {
			other := spans[1-along]
			for _, v := range []float64{other.lo, other.hi} {
				if s.domains[along].places(v) {
					spans[along].add(v)
				}
			}
		}
	}
	return f.fit(alongX, f.X, s.domains[alongX], spans[alongX]), f.fit(alongY, f.Y, s.domains[alongY], spans[alongY])
}

func (f Figure) fit(along dimension, axis Axis, d domain, values span) scale {
	if !d.window.empty() {
		return newScale(d, d.window)
	}
	if axis.Integer && !d.log && values.lo == values.hi {
		values = values.widened(1)
	}
	s := newScale(d, values)
	if f.filled() {
		return s
	}
	if gap := f.spacing(along, &s); gap > 0 {
		s.span = s.widened(gap / 2)
	}
	s.span = s.widened(2 * margin * s.halfWidth())
	switch grounded := f.hasBars(along) || slices.Contains(axis.Include, 0); {
	case d.log && f.hasBars(along):
		s.lo = math.Floor(s.lo - 0.1) // so that the least bar has a length
	case d.log || !grounded || f.spacing(along, &s) > 0:
	case values.lo == 0:
		s.lo = 0
	case values.hi == 0:
		s.hi = 0
	}
	return s
}

func has[M Mark](f Figure) bool {
	return slices.ContainsFunc(f.Marks, func(mark Mark) bool { _, is := mark.(M); return is })
}

// filled reports whether the marks cover the plot, which then needs neither margin nor grid.
func (f Figure) filled() bool {
	return has[Cells](f) || has[Raster](f) || slices.ContainsFunc(f.Marks, func(mark Mark) bool {
		polygons, is := mark.(Polygons)
		return is && len(polygons.X) > 0
	})
}

// hasBars reports whether any bar's length lies along a dimension.
func (f Figure) hasBars(along dimension) bool {
	return along == alongY && has[Histogram](f) || slices.ContainsFunc(f.Marks, func(mark Mark) bool {
		bars, is := mark.(Bars)
		return is && bars.Horizontal == (along == alongX)
	})
}

// spacing returns the least distance between the bars that stand on an axis, in the scale's own
// units. It is 0 if there are none, and a third of the range if there is one.
func (f Figure) spacing(along dimension, s *scale) float64 {
	var positions []float64
	for _, mark := range f.Marks {
		if bars, is := mark.(Bars); is && bars.Horizontal == (along == alongY) {
			for _, v := range bars.At {
				if s.places(v) {
					positions = append(positions, s.transform(v))
				}
			}
		}
	}
	slices.Sort(positions)
	positions = slices.Compact(positions)
	switch len(positions) {
	case 0:
		return 0
	case 1:
		return s.halfWidth() / 1.5
	}
	least := math.MaxFloat64
	for i := 1; i < len(positions); i++ {
		least = min(least, positions[i]-positions[i-1])
	}
	return least
}

// equalise widens one range if the plot would be too flat or too tall, and returns the ratio of
// height to width at which a unit has the same length on both axes.
func equalise(x, y *scale, flattest, tallest float64) float64 {
	aspect := y.halfWidth() / x.halfWidth()
	switch {
	case aspect < flattest && y.window.empty():
		y.span = y.widened(flattest*x.halfWidth() - y.halfWidth())
	case aspect > tallest && x.window.empty():
		x.span = x.widened(y.halfWidth()/tallest - x.halfWidth())
	}
	return max(0.05, min(5, y.halfWidth()/x.halfWidth()))
}

// shading maps values to a gradient's colours.
type shading struct {
	scale
	stops []rgb
}

// levels is how many colours a gradient has. Neighbours of one colour share an SVG element.
const levels = 64

func (g Gradient) shading(s *survey) shading {
	d, values := s.domains[alongGradient], s.spans[alongGradient]
	for _, v := range []float64{g.Min, g.Max} {
		if g.Min < g.Max && d.places(v) {
			values.add(v)
		}
	}
	if !g.Diverging {
		return shading{newScale(d, values), viridis}
	}
	if !values.empty() {
		reach := max(-values.lo, values.hi)
		values = span{-reach, reach}
	}
	return shading{newScale(d, values), diverging}
}

// paint is grey for a value that the gradient cannot show.
func (s *shading) paint(v float64) paint {
	if !s.places(v) {
		return paint{color: Muted}
	}
	return fixed(blend(s.stops, math.Round(max(0, min(1, s.fraction(v)))*levels)/levels))
}
