package regions

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/network/layers"
)

// resolution is the fraction of a segment, or of a polygon's extent, within which two
// boundaries count as one. Boundaries that coincide differ by far less after rounding.
const resolution = 1e-12

// batchPoints go through a layer together.
const batchPoints = 49

// Crossed returns how many regions the segment from a to b passes through: one
// more than the places at which an activation or a max-pooling switches.
func (n *Network) Crossed(ctx context.Context, a, b []float32) (int, error) {
	ends, err := n.points(a, b)
	if err != nil {
		return 0, err
	}
	w := walk{evaluator: n.evaluator(), levels: make([]level, len(n.layers))}
	err = w.follow(ctx, 0, []float64{0, 1}, ends)
	return w.pieces, err
}

// A walk goes along a segment depth first, so its memory does not grow with the count.
type walk struct {
	evaluator
	levels []level
	pieces int
}

// A level holds the points that wait at one layer.
type level struct {
	places []float64 // along the segment, from 0 to 1
	inputs []float64
	output matrix
	cuts   []float64
}

// follow takes a run of points from layer l on. The layers before it are affine
// between each point and the next.
func (w *walk) follow(ctx context.Context, l int, places []float64, values matrix) error {
	if l == len(w.layers) {
		w.pieces += len(places) - 1
		return ctx.Err()
	}
	if w.layers[l].affine() {
		return w.pass(ctx, l, places, values)
	}
	at := &w.levels[l]
	at.places = append(at.places[:0], places[0])
	at.inputs = append(at.inputs[:0], rowOf(values, 0)...)
	for i := 1; i < len(places); i++ {
		from := rowOf(values, i-1)
		to := rowOf(values, i)
		length := places[i] - places[i-1]
		at.cuts = w.layers[l].cuts(at.cuts[:0], from, to, resolution/length)
		for _, fraction := range at.cuts {
			at.places = append(at.places, places[i-1]+fraction*length)
			at.inputs = w.layers[l].appendBetween(at.inputs, from, to, fraction, resolution/length)
			if err := w.flush(ctx, l, batchPoints); err != nil {
				return err
			}
		}
		at.places = append(at.places, places[i])
		at.inputs = append(at.inputs, to...)
	}
	return w.flush(ctx, l, 2)
}

// flush passes on the points that wait at a layer, if there are enough. The last
// stays, to begin the next run.
func (w *walk) flush(ctx context.Context, l, enough int) error {
	at := &w.levels[l]
	count := len(at.places)
	if count < enough {
		return nil
	}
	width := len(at.inputs) / count
	err := w.pass(ctx, l, at.places, matrix{Data: at.inputs, Rows: count, Cols: width, RowStride: width, ColStride: 1})
	at.places = slices.Delete(at.places, 0, count-1)
	at.inputs = append(at.inputs[:0], at.inputs[(count-1)*width:]...)
	return err
}

func (w *walk) pass(ctx context.Context, l int, places []float64, values matrix) error {
	output := &w.levels[l].output
	if err := w.through(l, output, values); err != nil {
		return err
	}
	return w.follow(ctx, l+1, places, *output)
}

// appendBetween appends the layer's inputs at a fraction of the way between two points. One
// that passes a kink within the tolerance is put exactly on it, or its rounding error could
// later win a max-pooling against neurons that are off. A max-pooling does the same at 0.
func (l *layer) appendBetween(dst, from, to []float64, fraction, tolerance float64) []float64 {
	kinks := l.kinks
	if kinks == nil {
		kinks = []float64{0}
	}
	for i, a := range from {
		change := to[i] - a
		value := a + fraction*change
		for _, kink := range kinks {
			if math.Abs(value-kink) <= tolerance*math.Abs(change) {
				value = kink
			}
		}
		dst = append(dst, value)
	}
	return dst
}

// cuts returns, in order, the fractions of the way between two inputs at which the
// layer switches. They are further than the tolerance from each other, 0 and 1.
func (l *layer) cuts(fractions, from, to []float64, tolerance float64) []float64 {
	for _, kink := range l.kinks {
		for i, a := range from[:l.reads] {
			if b := to[i]; min(a, b) < kink && max(a, b) > kink {
				fractions = append(fractions, (a-kink)/(a-b))
			}
		}
	}
	for _, window := range l.windows {
		fractions = appendOvertakings(fractions, window, from, to)
	}
	slices.Sort(fractions)
	kept, latest := fractions[:0], 0.0
	for _, fraction := range fractions {
		if fraction > latest+tolerance && fraction < 1-tolerance {
			kept = append(kept, fraction)
			latest = fraction
		}
	}
	return kept
}

// appendOvertakings follows the upper envelope of a window's lines. Each new leader
// ends higher than the one before it.
func appendOvertakings(fractions []float64, window []int, from, to []float64) []float64 {
	for leader := layers.ArgMax(window, from); ; {
		next, first := -1, math.Inf(1)
		for _, j := range window {
			if ahead := to[j] - to[leader]; ahead > 0 {
				behind := max(from[leader]-from[j], 0)
				if fraction := behind / (behind + ahead); fraction < first {
					next, first = j, fraction
				}
			}
		}
		if next < 0 {
			return fractions
		}
		fractions = append(fractions, first)
		leader = next
	}
}
