package cpu

import (
	"math"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
)

func (c call[T]) normalize(op backend.Normalize, norm []T) func() {
	block := flatBlock([][]T{c.out, c.in[0]}, 0, len(c.out))
	return func() {
		length := math.Sqrt(kernel.SumSquares(c.in[0]))
		norm[0], block.K[0] = T(length), T(op.Norm/(length+op.Epsilon))
		kernel.Map(kernel.Affine, block)
	}
}
