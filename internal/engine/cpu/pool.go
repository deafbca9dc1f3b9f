package cpu

import (
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A strip is one row of an image's patches or, if an image has a single patch, those of several images.
// Pooling handles it one tap at a time, as a block with a row of C channels for each patch.
type strip[T kernel.Float] struct {
	*ops.Window
	image, row, column int // of the first patch
	patches, step      int // how many, and how many elements apart in the input
}

// pooled returns the strip's part of a tensor of the output's shape.
func (s strip[T]) pooled(x []T) kernel.Operand[T] {
	return rowsOf(x[((s.image*s.OH+s.row)*s.OW+s.column)*s.C:], s.C)
}

// tap returns one tap of each patch, in a tensor of the input's shape.
func (s strip[T]) tap(x []T, tap int) kernel.Operand[T] {
	return rowsOf(x[((s.image*s.H+s.row*s.SH+tap/s.KW-s.Top)*s.W+s.column*s.SW+tap%s.KW-s.Left)*s.C:], s.step)
}

// within returns the patches whose tap is not in the padding, and whether there are any.
func (s strip[T]) within(tap int) (strip[T], bool) {
	y, x := s.row*s.SH+tap/s.KW-s.Top, tap%s.KW-s.Left
	for ; x < 0; x += s.SW {
		s.column++
	}
	end := s.OW
	for end > s.column && x+(end-1-s.column)*s.SW >= s.W {
		end--
	}
	s.patches -= s.OW - (end - s.column)
	return s, y >= 0 && y < s.H && end > s.column
}

func (s strip[T]) apply(f kernel.Func, tap int, x ...kernel.Operand[T]) {
	mapRows(f, T(tap), s.patches, s.C, x...)
}

// strips visits every strip. If begin is not nil, it first gets each image of the result.
func (c call[T]) strips(w ops.Window, begin func(image []T), visit func(s strip[T])) func() {
	size, images, step := len(c.out)/w.N, 1, w.SW*w.C
	if w.OH*w.OW == 1 {
		step = w.H * w.W * w.C
		images = max(1, slabSize/step)
	}
	return c.split(w.N, 1, w.N*w.H*w.W*w.C, func(_, from, to int) func() {
		return func() {
			for first := from; first < to; first += images {
				end := min(first+images, to)
				for image := first; begin != nil && image < end; image++ {
					begin(c.out[image*size:][:size])
				}
				for row := range w.OH {
					visit(strip[T]{&w, first, row, 0, (end - first) * w.OW, step})
				}
			}
		}
	})
}

// taps is strips for each tap in turn, without the patches in which that tap is padding.
func (c call[T]) taps(w ops.Window, begin func(image []T), visit func(s strip[T], tap int)) func() {
	return c.strips(w, begin, func(whole strip[T]) {
		for tap := range w.Taps() {
			if s, some := whole.within(tap); some {
				visit(s, tap)
			}
		}
	})
}

func zero[T kernel.Float](image []T) { clear(image) }

// zeroMargins zeroes the pixels to the right of the last patch, and those below it.
func zeroMargins[T kernel.Float](w ops.Window, image []T) {
	line, covered := w.W*w.C, w.OW*w.KW*w.C
	mapRows(kernel.Fill, 0, w.OH*w.KH, line-covered, rowsOf(image[covered:], line))
	clear(image[w.OH*w.KH*line:])
}

// is2x2 reports whether the window is the usual 2×2 with stride 2, and there are kernels for that.
func is2x2[T kernel.Float](w ops.Window) bool {
	return kernel.HasSquares[T]() && w.KH == 2 && w.KW == 2 && tiles(w)
}

// tiles reports whether the patches lie side by side, within the image.
func tiles(w ops.Window) bool { return w.KH == w.SH && w.KW == w.SW && !w.Padded() }

// squares runs a 2×2 pooling kernel, which reads the images once and not once for each tap.
func (c call[T]) squares(f kernel.SquareFunc, w ops.Window, pooled, other, whole []T) func() {
	small, large := w.OH*w.OW*w.C, w.H*w.W*w.C
	return c.split(w.N, 1, len(whole), func(_, from, to int) func() {
		return func() {
			for i := from; i < to; i++ {
				kernel.Squares(f, w.H, w.W, w.C, pooled[i*small:], other[i*small:], whole[i*large:])
				if f == kernel.SquareScatter {
					zeroMargins(w, whole[i*large:][:large])
				}
			}
		}
	})
}

func (c call[T]) poolReduce(w ops.Window, combine kernel.Func) func() {
	if is2x2[T](w) && combine == kernel.Max {
		return c.squares(kernel.SquareMax, w, c.out, c.out, c.in[0])
	}
	if w.Padded() {
		var start T
		if combine == kernel.Max {
			start = T(math.Inf(-1))
		}
		fill := func(image []T) { mapRows(kernel.Fill, start, 1, len(image), rowsOf(image, 0)) }
		return c.taps(w, fill, func(s strip[T], tap int) {
			s.apply(combine, 0, s.pooled(c.out), s.pooled(c.out), s.tap(c.in[0], tap))
		})
	}
	return c.strips(w, nil, func(s strip[T]) {
		out, sofar := s.pooled(c.out), s.tap(c.in[0], 0)
		if w.Taps() == 1 {
			s.apply(kernel.Copy, 0, out, sofar)
		}
		for tap := 1; tap < w.Taps(); tap++ {
			s.apply(combine, 0, out, sofar, s.tap(c.in[0], tap))
			sofar = out
		}
	})
}

func (c call[T]) poolIndex(w ops.Window) func() {
	if is2x2[T](w) {
		return c.squares(kernel.SquareFind, w, c.out, c.in[1], c.in[0])
	}
	return c.strips(w, zero[T], func(whole strip[T]) {
		for tap := w.Taps() - 1; tap >= 0; tap-- { // Going backwards leaves the first match.
			if s, some := whole.within(tap); some {
				s.apply(kernel.Mark, tap, s.pooled(c.out), s.tap(c.in[0], tap), s.pooled(c.in[1]))
			}
		}
	})
}

func (c call[T]) poolGather(w ops.Window) func() {
	if is2x2[T](w) {
		return c.squares(kernel.SquareGather, w, c.out, c.in[1], c.in[0])
	}
	return c.taps(w, zero[T], func(s strip[T], tap int) {
		s.apply(kernel.Route, tap, s.pooled(c.out), s.tap(c.in[0], tap), s.pooled(c.in[1]), s.pooled(c.out))
	})
}

func (c call[T]) poolScatter(w ops.Window) func() {
	if is2x2[T](w) {
		return c.squares(kernel.SquareScatter, w, c.in[0], c.in[1], c.out)
	}
	// Patches that lie side by side write each of their pixels once, so only the others need zeros.
	once, begin := tiles(w), zero[T]
	if once {
		begin = func(image []T) { zeroMargins(w, image) }
	}
	zeros := rowsOf(make([]T, w.C), 0)
	return c.taps(w, begin, func(s strip[T], tap int) {
		out := s.tap(c.out, tap)
		sofar := out
		if once {
			sofar = zeros
		}
		s.apply(kernel.Route, tap, out, s.pooled(c.in[0]), s.pooled(c.in[1]), sofar)
	})
}

func (c call[T]) poolBroadcast(w ops.Window) func() {
	return c.taps(w, zero[T], func(s strip[T], tap int) {
		s.apply(kernel.Add, 0, s.tap(c.out, tap), s.tap(c.out, tap), s.pooled(c.in[0]))
	})
}
