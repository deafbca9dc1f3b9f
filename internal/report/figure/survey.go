package figure

import (
	"fmt"
	"math"
	"strings"
)

// span is a closed range, which is empty while lo > hi.
type span struct{ lo, hi float64 }

var noSpan = span{math.Inf(1), math.Inf(-1)}

func (s span) empty() bool { return s.lo > s.hi }

func (s *span) add(v float64) {
	if v < s.lo {
		s.lo = v
	}
	if v > s.hi {
		s.hi = v
	}
}

func finite(v float64) bool { return v-v == 0 }

// omission is why a value is not in the picture. Where a row has several, the greatest counts.
type omission int

const (
	shown omission = iota
	beyond
	notPositive
	notFinite
)

// domain is the values that an axis or a gradient can show.
type domain struct {
	log    bool
	window span // empty if it follows the data
}

func (d domain) judge(v float64) omission {
	switch {
	case !finite(v):
		return notFinite
	case d.log && v <= 0:
		return notPositive
	case !d.window.empty() && (v < d.window.lo || v > d.window.hi):
		return beyond
	}
	return shown
}

// places reports whether v has a position, in view or not.
func (d domain) places(v float64) bool { return d.judge(v) <= beyond }

func (a Axis) logarithmic() bool { return a.Log && len(a.Categories) == 0 }

func (a Axis) domain() domain {
	d := domain{log: a.logarithmic(), window: noSpan}
	switch {
	case len(a.Categories) > 0:
		d.window = span{-0.5, float64(len(a.Categories)) - 0.5}
	case a.Min < a.Max && d.places(a.Min) && d.places(a.Max):
		d.window = span{a.Min, a.Max}
	}
	return d
}

// survey is what one pass over a figure's data finds.
type survey struct {
	series     []series
	domains    [3]domain // by dimension
	spans      [3]span   // of the values that have a place
	omitted    [notFinite + 1]int
	uncoloured int
}

func (f Figure) survey() (*survey, error) {
	all, err := f.series()
	if err != nil {
		return nil, err
	}
	s := &survey{series: all, spans: [3]span{noSpan, noSpan, noSpan}}
	s.domains = [3]domain{f.X.domain(), f.Y.domain(), {log: f.Gradient.Log && !f.Gradient.Diverging, window: noSpan}}
	for _, mark := range f.Marks {
		if raster, ok := mark.(Raster); ok {
			s.uncover(alongX, span{raster.X0, raster.X1})
			s.uncover(alongY, span{raster.Y0, raster.Y1})
		}
		if cells, ok := mark.(Cells); ok && len(cells.Values) > 0 {
			s.uncover(alongX, span{-0.5, float64(len(cells.Values[0])) - 0.5})
			s.uncover(alongY, span{-0.5, float64(len(cells.Values)) - 0.5})
		}
	}
	for _, data := range all {
		for row := range data.rows {
			s.addRow(&data, row)
		}
	}
	return s, nil
}

// uncover keeps a range in view, even beyond an axis's own limits.
func (s *survey) uncover(along dimension, reach span) {
	s.spans[along].add(reach.lo)
	s.spans[along].add(reach.hi)
	if window := &s.domains[along].window; !window.empty() {
		window.add(reach.lo)
		window.add(reach.hi)
	}
}

func (s *survey) addRow(data *series, row int) {
	worst, placed := shown, true
	for i := range data.columns {
		c := &data.columns[i]
		if c.along == alongGradient {
			continue
		}
		verdict := s.domains[c.along].judge(c.values[row])
		if data.kind == "histogram" && c.along == alongY && c.values[row] == 0 {
			verdict = shown // an empty bin looks the same on any axis
		}
		worst = max(worst, verdict)
		placed = placed && (c.loose || verdict <= beyond)
	}
	for i := 0; placed && i < len(data.columns); i++ {
		c := &data.columns[i]
		v := c.values[row]
		switch verdict := s.domains[c.along].judge(v); {
		case verdict <= beyond:
			s.spans[c.along].add(v)
		case c.along != alongGradient:
		case data.kind == "cells":
			if !math.IsNaN(v) {
				worst = max(worst, verdict)
			}
		case data.kind != "polygons" || row == 0 || data.texts[row] != data.texts[row-1]:
			s.uncoloured++
		}
	}
	s.omitted[worst]++
}

// caption adds to a caption what the picture leaves out.
func (s *survey) caption(given string) string {
	var counts []string
	for _, kind := range []struct {
		omission
		text string
	}{
		{notFinite, "undefined or infinite"},
		{notPositive, "at 0 or below on a logarithmic scale"},
		{beyond, "beyond the axes"},
	} {
		if n := s.omitted[kind.omission]; n > 0 {
			counts = append(counts, countValues(n)+" "+kind.text)
		}
	}
	sentences := []string{given}
	if len(counts) > 0 {
		sentences = append(sentences, "Not shown: "+strings.Join(counts, "; ")+".")
	}
	if s.uncoloured > 0 {
		sentences = append(sentences, "In grey: "+countValues(s.uncoloured)+" with no place on the colour scale.")
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

func countValues(n int) string {
	if n == 1 {
		return "1 value"
	}
	return fmt.Sprintf("%d values", n)
}
