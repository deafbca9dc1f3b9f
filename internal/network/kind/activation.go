package kind

import (
	"math"

	"github.com/gengap/gengap/internal/engine/ops"
)

// An Activation is a continuous function f that a layer applies to each number.
type Activation struct {
	// Apply adds f to a graph.
	Apply func(x *ops.Node) *ops.Node
	// MaxSlope is at least |f′(x)| for every x. If it is 0, no limit is known.
	MaxSlope float64
	// AtZero is f(0).
	AtZero float64
	// MaxAbs, which may be nil, is a tighter limit than [Activation.Bound] would find by itself.
	MaxAbs func(r float64) float64
	// Pieces are those of a piecewise-linear f, from left to right, and nil for any other.
	Pieces []Piece
}

// A Piece is Slope·x + Intercept, from the end of the piece before it up to and including
// its own End. The last piece ends at +∞.
type Piece struct{ Slope, Intercept, End float64 }

// PiecewiseLinear returns the activation of some pieces, with all that follows from them.
func PiecewiseLinear(apply func(x *ops.Node) *ops.Node, pieces ...Piece) Activation {
	a := Activation{Apply: apply, Pieces: pieces}
	for _, piece := range pieces {
		a.MaxSlope = max(a.MaxSlope, math.Abs(piece.Slope))
	}
	a.AtZero = pieces[a.PieceOf(0)].Intercept
	return a
}

// PieceOf returns the index of the piece on which x lies.
func (a *Activation) PieceOf(x float64) int {
	i := 0
	for i < len(a.Pieces)-1 && x > a.Pieces[i].End {
		i++
	}
	return i
}

// Kinks returns the places at which one piece ends and the next begins.
func (a *Activation) Kinks() (kinks []float64) {
	for i := 1; i < len(a.Pieces); i++ {
		kinks = append(kinks, a.Pieces[i-1].End)
	}
	return kinks
}

// Rectifier reports whether f(x) is x above 0, and a multiple of x below.
func (a *Activation) Rectifier() bool {
	return len(a.Pieces) == 2 && a.Pieces[0].End == 0 && a.AtZero == 0 && a.Pieces[1].Slope == 1
}

// Bound returns an upper limit on |f(x)| for |x| ≤ r. It needs MaxSlope or MaxAbs.
func (a *Activation) Bound(r float64) float64 {
	if a.MaxAbs != nil {
		return a.MaxAbs(r)
	}
	return math.Abs(a.AtZero) + a.MaxSlope*r
}
