package cpu

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
)

func (c call[T]) gatherInputs(op backend.GatherInputs) func() {
	rows, size := op.Rows.(buffer[uint32]), op.H*op.W*op.C
	out, direct := any(c.out).([]float32)
	direct = direct && (op.C == 1 || op.H*op.W == 1) && !op.Random()
	prefetcher, _ := op.Source.(backend.Prefetcher)
	return c.split(len(rows), 1, 4*len(c.out), func(_, from, to int) func() {
		a := newAugmenter[T](op)
		return func() {
			if prefetcher != nil {
				prefetcher.Prefetch(rows[from:to])
			}
			for i := from; i < to; i++ {
				if direct {
					op.Source.Input(int(rows[i]), out[i*size:][:size])
				} else {
					a.gather(c.out[i*size:][:size], rows[i], i)
				}
			}
		}
	})
}

func (c call[T]) gatherTargets(op backend.GatherTargets) func() {
	rows := op.Rows.(buffer[uint32])
	width := len(c.out) / len(rows)
	target := make([]float32, width)
	return func() {
		clear(c.out)
		for i, row := range rows {
			op.Source.Target(int(row), target)
			if op.Classify {
				c.out[i*width+int(target[0])] = 1
				continue
			}
			for j, y := range target {
				c.out[i*width+j] = T(y)
			}
		}
	}
}

func (c call[T]) mistakes() {
	width := len(c.in[0]) / len(c.out)
	for i := range c.out {
		outputs := c.in[0][i*width:][:width]
		c.out[i] = 1
		if class := slices.Index(outputs, slices.Max(outputs)); class >= 0 && c.in[1][i*width+class] != 0 {
			c.out[i] = 0
		}
	}
}
