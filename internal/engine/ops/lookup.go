package ops

import (
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// LookupOp takes a table of Tokens rows of Width numbers, and some tokens. It gives each token's row.
// A number that is no token gives NaN.
type LookupOp struct{ Tokens, Width int }

// Lookup replaces each token by its row of a table, which adds an axis.
func Lookup(table, tokens *Node) *Node {
	if table.Dims() != 2 {
		fail("shape %v is not a matrix", table.Shape())
	}
	op := LookupOp{table.Shape()[0], table.Shape()[1]}
	return apply(op, append(tokens.Shape(), op.Width), table, tokens)
}

// IsToken reports whether x is a whole number from 0 to tokens − 1.
func IsToken[T kernel.Float](x T, tokens int) bool { return x >= 0 && x < T(tokens) && x == T(int(x)) }

func (l LookupOp) eval(out []float64, in [][]float64) {
	for i := range out {
		out[i] = math.NaN()
		if token := in[1][i/l.Width]; IsToken(token, l.Tokens) {
			out[i] = in[0][int(token)*l.Width+i%l.Width]
		}
	}
}

func (LookupOp) differentiable() int { return 1 }

func (l LookupOp) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(LookupGrad(l), in[0].Shape(), g, in[1])
}

// LookupGrad is the transpose of LookupOp. It takes rows and their tokens, and gives the sum of each token's rows.
type LookupGrad LookupOp

func (l LookupGrad) eval(out []float64, in [][]float64) {
	for i, g := range in[0] {
		if token := in[1][i/l.Width]; IsToken(token, l.Tokens) {
			out[int(token)*l.Width+i%l.Width] += g
		}
	}
}

func (LookupGrad) differentiable() int { return 1 }

func (l LookupGrad) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(LookupOp(l), in[0].Shape(), g, in[1])
}
