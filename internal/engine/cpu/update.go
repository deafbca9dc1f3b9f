package cpu

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

func (c call[T]) clipFactor(norm float64) func() {
	return func() { c.out[0] = T(min(1, norm/(math.Sqrt(kernel.SumSquares(c.in[0]))+1e-6))) }
}

// update gives each thread a part of every tensor. Those are the rows whose gradient the thread has
// just computed, and still has in its cache.
func (c call[T]) update(op backend.Update) func() {
	coefficients, operands := c.in[0], append([][]T{c.out}, c.in[1:]...)
	if err := op.Rule.Check(len(operands)); err != nil {
		return c.fail(err)
	}
	edges := slices.Compact(slices.Concat([]int{0}, op.Starts, []int{len(c.out)}))
	parts := max(1, min(c.pool.Threads(), len(c.out)/minWork))
	return c.split(parts, 1, len(c.out), func(part, _, _ int) func() {
		var blocks []*kernel.Block[T]
		for i, start := range edges[:len(edges)-1] {
			from, to := parallel.Share(edges[i+1]-start, cacheLine, part, parts)
			blocks = append(blocks, flatBlock(operands, start+from, start+to))
		}
		return func() {
			for _, block := range blocks {
				copy(block.K[:], coefficients)
				kernel.Map(op.Rule, block)
			}
		}
	})
}

func stepOf(d backend.Draw) uint64 {
	clock := d.Clock.(buffer[uint32])
	return uint64(clock[0]) | uint64(clock[1])<<32
}

// withWords calls use on each piece of the output, with that piece's random words from every draw.
// Element i gets word first + i. The pieces are small enough to stay in the cache.
func (c call[T]) withWords(first int, draws []backend.Draw, use func(dst []T, words [2][]uint32)) func() {
	const piece = 1024
	return c.split(len(c.out), 32, 8*len(c.out), func(_, from, to int) func() {
		words := [2][]uint32{make([]uint32, piece), make([]uint32, piece)}
		return func() {
			for at := from; at < to; at += piece {
				n := min(piece, to-at)
				for i, draw := range draws {
					kernel.Words(words[i][:n], draw.Stream, stepOf(draw), first+at)
				}
				use(c.out[at:at+n], words)
			}
		}
	})
}

func (c call[T]) dropMask(op backend.DropMask) func() {
	return c.withWords(0, []backend.Draw{op.Draw}, func(dst []T, words [2][]uint32) { kernel.DropMask(dst, words[0], op.P) })
}

func (c call[T]) addNoise(op backend.AddNoise) func() {
	return c.withWords(op.First, op.Draws[:], func(dst []T, words [2][]uint32) {
		if scale, alpha := c.in[0][0], c.in[0][1]; op.Stable {
			kernel.AddStable(dst, words[0], words[1], scale, alpha)
		} else {
			kernel.AddGaussian(dst, words[0], words[1], scale)
		}
	})
}
