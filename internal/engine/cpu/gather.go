package cpu

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
)

func (c call[T]) gatherInputs(op backend.GatherInputs) func() {
	rows, size := op.Rows.(buffer[uint32]), op.H*op.W*op.C
	out, direct := any(c.out).([]float32)
	direct = direct && (op.C == 1 || op.H*op.W == 1) && op.Crop == 0 && !op.Flip
	return c.split(len(rows), 1, 4*len(c.out), func(_, from, to int) func() {
		image := make([]float32, size)
		return func() {
			for i := from; i < to; i++ {
				if direct {
					op.Source.Input(int(rows[i]), out[i*size:][:size])
					continue
				}
				op.Source.Input(int(rows[i]), image)
				augment(c.out[i*size:][:size], image, &op, i)
			}
		}
	})
}

// augment copies an image with its channels last. It shifts and flips the image as the draw says for
// its index in the batch.
func augment[T float32 | float64](dst []T, image []float32, op *backend.GatherInputs, index int) {
	down, across, mirrored := 0, 0, false
	if op.Crop > 0 || op.Flip {
		words := op.Draw.Stream.Block(stepOf(op.Draw), uint32(index))
		offset := func(word uint32) int { return int(uint64(word)*uint64(2*op.Crop+1)>>32) - op.Crop }
		down, across = offset(words[0]), offset(words[1])
		mirrored = op.Flip && words[2]>>31 == 1
		clear(dst)
	}
	left, right := max(0, -across), min(op.W, op.W-across)
	first, step := left*op.C, op.C
	if mirrored {
		first, step = (op.W-1-left)*op.C, -op.C
	}
	for y := max(0, -down); y < min(op.H, op.H-down) && left < right; y++ {
		for channel := range op.C {
			at := y*op.W*op.C + first + channel
			for _, x := range image[(channel*op.H+y+down)*op.W+left+across:][:right-left] {
				dst[at] = T(x)
				at += step
			}
		}
	}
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
