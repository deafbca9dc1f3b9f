package cpu

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// An augmenter is one thread's part of a backend.GatherInputs.
type augmenter[T kernel.Float] struct {
	backend.GatherInputs
	image   []float32 // as the source has it, channels first
	columns []int     // the column of the image that each of the result is read from
	padding []T       // a line of the result that is all padding
}

func newAugmenter[T kernel.Float](op backend.GatherInputs) *augmenter[T] {
	a := &augmenter[T]{GatherInputs: op, image: make([]float32, op.H*op.W*op.C), columns: make([]int, op.W), padding: make([]T, op.W*op.C)}
	for i := 0; op.Fill != nil && i < len(a.padding); i++ {
		a.padding[i] = T(op.Fill[i%op.C])
	}
	return a
}

// pick returns the choice among n that a random word stands for.
func pick(word uint32, n int) int { return int(uint64(word) * uint64(n) >> 32) }

// gather writes a row of the source, changed as the draw says for its index in the batch.
func (a *augmenter[T]) gather(dst []T, row uint32, index int) {
	a.Source.Input(int(row), a.image)
	shift := ops.Shift{H: a.H, W: a.W, C: a.C}
	if !a.Random() {
		a.copyShifted(dst, shift)
		return
	}
	step := stepOf(a.Draw)
	words := a.Draw.Stream.Block(step, uint32(index))
	shift.Down = pick(words[0], 2*a.Crop+1) - a.Crop
	shift.Across = pick(words[1], 2*a.Crop+1) - a.Crop
	coin := uint64(words[2] >> 31)
	if a.FlipPeriod > 0 {
		coin = uint64(a.Draw.Stream.Block(0, row)[2]>>31) + (step-1)/uint64(a.FlipPeriod)
	}
	shift.Mirror = a.Flip && coin%2 == 1
	a.copyShifted(dst, shift)
	a.cutOut(dst, pick(words[3], a.H*a.W))
}

// copyShifted writes the image with its channels last.
func (a *augmenter[T]) copyShifted(dst []T, s ops.Shift) {
	// The rows top … bottom−1 and the columns left … right−1 of the result are not padding.
	top, bottom, left, right := 0, s.H, 0, s.W
	if !a.Reflect {
		top, bottom = max(0, -s.Down), min(s.H, s.H-s.Down)
		left, right = max(0, -s.Across), min(s.W, s.W-s.Across)
		if s.Mirror {
			left, right = s.W-right, s.W-left
		}
	}
	for x := range a.columns {
		a.columns[x] = s.Column(x)
	}
	for y := range s.H {
		line := dst[y*len(a.padding):][:len(a.padding)]
		if y < top || y >= bottom {
			copy(line, a.padding)
			continue
		}
		copy(line[:left*s.C], a.padding)
		copy(line[right*s.C:], a.padding)
		interleave(line[left*s.C:right*s.C], a.image[s.Row(y)*s.W:], a.columns[left:right], s.C, s.H*s.W)
	}
}

// interleave writes some columns of a line with their channels last. In src, the channels are plane apart.
func interleave[T kernel.Float](dst []T, src []float32, columns []int, channels, plane int) {
	if channels == 3 { // colour images are worth a loop that writes a pixel at a time
		blue := src[2*plane:]
		red, green := src[:len(blue)], src[plane:][:len(blue)]
		for i, x := range columns {
			pixel := (*[3]T)(dst[3*i : 3*i+3])
			pixel[0], pixel[1], pixel[2] = T(red[x]), T(green[x]), T(blue[x])
		}
		return
	}
	for c := range channels {
		for i, x := range columns {
			dst[i*channels+c] = T(src[c*plane+x])
		}
	}
}

// cutOut clears the square around a pixel.
func (a *augmenter[T]) cutOut(dst []T, centre int) {
	top, left := centre/a.W-a.Cutout/2, centre%a.W-a.Cutout/2
	for y := max(0, top); y < min(a.H, top+a.Cutout); y++ {
		clear(dst[(y*a.W+max(0, left))*a.C : (y*a.W+min(a.W, left+a.Cutout))*a.C])
	}
}

func (c call[T]) mixup() func() {
	in, shares := c.in[0], c.in[1]
	rows, width := len(shares), len(in)/len(shares)
	return c.split(rows, 1, len(in), func(_, from, to int) func() {
		block := &kernel.Block[T]{Rows: 1, Cols: width}
		return func() {
			for i := from; i < to; i++ {
				block.K = [8]T{shares[i], 1 - shares[i]}
				block.X[0] = rowsOf(c.out[i*width:], width)
				block.X[1] = rowsOf(in[i*width:], width)
				block.X[2] = rowsOf(in[(i+rows-1)%rows*width:], width)
				kernel.Map(kernel.Blend, block)
			}
		}
	})
}

func (c call[T]) shift(s ops.Shift) func() {
	width := s.W * s.C
	sources := make([]int, width) // where in its line each number is read
	for i := range sources {
		sources[i] = s.Column(i/s.C)*s.C + i%s.C
	}
	line := func(images []T, image, y int) []T { return images[(image*s.H+y)*width:][:width] }
	return c.split(len(c.out)/(s.H*width), 1, 2*len(c.out), func(_, from, to int) func() {
		if s.Adjoint {
			return func() {
				clear(c.out[from*s.H*width : to*s.H*width])
				for at := from * s.H; at < to*s.H; at++ {
					dst, src := line(c.out, at/s.H, s.Row(at%s.H)), c.in[0][at*width:][:width]
					for i, source := range sources {
						dst[source] += src[i]
					}
				}
			}
		}
		return func() {
			for at := from * s.H; at < to*s.H; at++ {
				dst, src := c.out[at*width:][:width], line(c.in[0], at/s.H, s.Row(at%s.H))
				for i, source := range sources {
					dst[i] = src[source]
				}
			}
		}
	})
}

func (c call[T]) scaleColumns(op ops.ScaleColumnsOp) func() {
	var factors []T
	for _, factor := range op.Factors() {
		factors = append(factors, T(factor))
	}
	return c.elementwise(kernel.Mul, [8]T{}, c.in[0], factors)
}
