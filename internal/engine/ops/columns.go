package ops

import (
	"fmt"
	"strconv"
	"strings"
)

// ScaleColumnsOp multiplies each row by a constant vector, element by element.
type ScaleColumnsOp struct {
	factors string // as text, since an Op must be comparable
}

// ScaleColumns multiplies the last axis of x by constant factors.
func ScaleColumns(x *Node, factors []float64) *Node {
	if x.Shape()[x.Dims()-1] != len(factors) {
		fail("shape %v does not have %d columns", x.Shape(), len(factors))
	}
	return apply(NewScaleColumns(factors), x.Shape(), x)
}

// NewScaleColumns returns the op that multiplies by some factors.
func NewScaleColumns(factors []float64) ScaleColumnsOp {
	return ScaleColumnsOp{strings.Trim(fmt.Sprint(factors), "[]")}
}

// Factors returns the factor of each column.
func (s ScaleColumnsOp) Factors() (factors []float64) {
	for text := range strings.FieldsSeq(s.factors) {
		factor, _ := strconv.ParseFloat(text, 64) // Sprint wrote it, with every digit
		factors = append(factors, factor)
	}
	return factors
}

func (s ScaleColumnsOp) eval(out []float64, in [][]float64) {
	factors := s.Factors()
	for i, x := range in[0] {
		out[i] = x * factors[i%len(factors)]
	}
}

func (s ScaleColumnsOp) derive(_ int, _ []*Node, _, g *Node) *Node { return apply(s, g.Shape(), g) }

// Constant returns a tensor of given values, in row-major order, in the graph of like.
func Constant(like *Node, values []float64, shape ...int) *Node {
	return Reshape(ScaleColumns(apply(Fill{1}, []int{len(values)}, like), values), shape...)
}
