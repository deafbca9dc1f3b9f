package window

import (
	"context"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

// tileHeight is how many rows of a strip one product makes.
const tileHeight = 512

// panelStride is a chunk's width and a little more, so that the rows of a panel
// do not all fall in the same cache sets.
func panelStride(width int) int { return min(width, chunkWidth) + 16 }

// A gram takes inner products of differences between a ring's vectors. It
// multiplies each chunk in T, and adds the chunks up in float64.
type gram[T kernel.Float] struct {
	*scan
	panel   []T // one chunk of every difference
	workers []gramWorker[T]
}

type gramWorker[T kernel.Float] struct {
	multiplier kernel.Multiplier[T]
	tile       []T
	strip      []T // transposed once, for all the tiles that it meets
}

func newGram[T kernel.Float](s *scan) *gram[T] {
	return &gram[T]{scan: s, workers: make([]gramWorker[T], s.threads)}
}

// add adds one chunk's part of ⟨uᵢ, uⱼ⟩ to the upper triangle of dst, which has a
// row for each point but the first. uᵢ is point i+1 minus point base(i).
func (g *gram[T]) add(ctx context.Context, dst kernel.Matrix[float64], chunk [][]float32, base func(i int) int) error {
	n, stride := dst.Rows, panelStride(g.ring.width)
	if g.panel == nil {
		g.panel = make([]T, len(g.steps)*stride)
	}
	panel := kernel.Matrix[T]{Data: g.panel, Rows: n, Cols: len(chunk[0]), RowStride: stride, ColStride: 1}
	err := parallel.For(ctx, g.threads, n, func(_, i int) {
		subtract(g.panel[i*stride:], chunk[i+1], chunk[base(i)])
	})
	if err != nil {
		return err
	}
	return g.eachStrip(ctx, n, func(worker, from, to int) { g.workers[worker].addStrip(dst, panel, from, to) })
}

func subtract[T kernel.Float](dst []T, a, b []float32) {
	dst, b = dst[:len(a)], b[:len(a)]
	if narrow, ok := any(dst).([]float32); ok {
		kernel.Map(kernel.Sub, &kernel.Block[float32]{Rows: 1, Cols: len(a), X: [4]kernel.Operand[float32]{{Data: narrow}, {Data: a}, {Data: b}}})
		return
	}
	for k := range a {
		dst[k] = T(a[k]) - T(b[k])
	}
}

// addStrip adds panel·panelᵀ to dst, in columns from … to−1 and rows 0 … to−1.
func (w *gramWorker[T]) addStrip(dst kernel.Matrix[float64], panel kernel.Matrix[T], from, to int) {
	if w.tile == nil {
		w.tile, w.strip = make([]T, tileHeight*stripWidth), make([]T, panel.RowStride*stripWidth)
	}
	strip := kernel.RowMajor(w.strip, panel.Cols, to-from)
	kernel.Transpose(strip, panel.Slice(from, to, 0, panel.Cols))
	for top := 0; top < to; top += tileHeight {
		tile := kernel.RowMajor(w.tile, min(tileHeight, to-top), to-from)
		w.multiplier.Mul(tile, panel.Slice(top, top+tile.Rows, 0, panel.Cols), strip)
		for i := range tile.Rows {
			sums := dst.Data[(top+i)*dst.RowStride+from:][:tile.Cols]
			for j, product := range w.tile[i*tile.Cols:][:tile.Cols] {
				sums[j] += float64(product)
			}
		}
	}
}
