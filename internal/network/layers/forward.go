package layers

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/numeric/linear"
)

// A Forward sets each row of out to a layer's output for that row of in. Both are row-major.
// It has working memory of its own, so it is for one goroutine.
type Forward func(out, in kernel.Matrix[float64])

// Forward returns the function of a loaded layer that is piecewise linear, and nil for any other. A row of in
// holds the layer's inputs end to end. The layers of one goroutine can share the multiplier.
func (l Layer) Forward(m *kernel.Multiplier[float64]) Forward {
	switch {
	case l.Identity, l.Concat:
		return eachRow(func(out, in []float64) { copy(out, in) })
	case l.Sum:
		return eachRow(add)
	case l.IsLinear():
		return l.Operator.Affine(m)
	case l.IsNormalisation():
		return eachRow(l.normalise)
	case l.Function.Pieces != nil:
		return eachRow(l.activate)
	case l.IsMaxPool():
		return maxPool(l.Pooled())
	case l.Pool != nil:
		return avgPool(l.Pooled(), l.Divisors())
	}
	return nil
}

func eachRow(f func(out, in []float64)) Forward {
	return func(out, in kernel.Matrix[float64]) {
		for i := range in.Rows {
			f(out.Data[i*out.Cols:][:out.Cols], in.Data[i*in.Cols:][:in.Cols])
		}
	}
}

func add(out, in []float64) {
	clear(out)
	for term := range slices.Chunk(in, len(out)) {
		floats.Add(out, term)
	}
}

func (l *Layer) normalise(out, in []float64) {
	n, pixels := &l.Norm, linear.ImageOf(l.InputShape).Pixels()
	for c := range n.Scale {
		gain := n.Scale[c] / n.StdDev[c]
		for i := c * pixels; i < (c+1)*pixels; i++ {
			out[i] = gain*(in[i]-n.Mean[c]) + n.Shift[c]
		}
	}
}

func (l *Layer) activate(out, in []float64) {
	for i, x := range in {
		piece := &l.Function.Pieces[l.Function.PieceOf(x)]
		out[i] = piece.Slope*x + piece.Intercept
	}
}

func maxPool(windows [][]int) Forward {
	return eachRow(func(out, in []float64) {
		for i, window := range windows {
			out[i] = in[ArgMax(window, in)]
		}
	})
}

func avgPool(windows [][]int, divisors []float64) Forward {
	return eachRow(func(out, in []float64) {
		for i, window := range windows {
			sum := 0.0
			for _, j := range window {
				sum += in[j]
			}
			out[i] = sum / divisors[i%len(divisors)]
		}
	})
}

// ArgMax returns the first index in a window that holds the window's largest value.
func ArgMax(window []int, values []float64) int {
	best := window[0]
	for _, j := range window[1:] {
		if values[j] > values[best] {
			best = j
		}
	}
	return best
}
