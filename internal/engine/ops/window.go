package ops

// A Window says how a patch of KH×KW pixels slides over N images of H×W pixels and C channels. It
// takes OH×OW positions in each image. A tap is a pixel of the patch, numbered in row-major order.
type Window struct {
	N, H, W, C  int
	KH, KW      int
	Stride, Pad int
	OH, OW      int
}

func slide(x *Node, kh, kw, stride, pad int) Window {
	s := x.Shape()
	if len(s) != 4 {
		fail("it takes images, and its input has %d numbers in a row", Size(s[1:]))
	}
	if kh < 1 || kw < 1 || stride < 1 || pad < 0 {
		fail("a %d×%d window with stride %d and padding %d makes no sense", kh, kw, stride, pad)
	}
	if kh > s[1]+2*pad || kw > s[2]+2*pad {
		fail("a %d×%d window does not fit images of %d×%d", kh, kw, s[1], s[2])
	}
	return Window{s[0], s[1], s[2], s[3], kh, kw, stride, pad, (s[1]+2*pad-kh)/stride + 1, (s[2]+2*pad-kw)/stride + 1}
}

// Taps returns the number of pixels in the patch.
func (w Window) Taps() int { return w.KH * w.KW }

func (w Window) inShape() []int              { return []int{w.N, w.H, w.W, w.C} }
func (w Window) outShape(channels int) []int { return []int{w.N, w.OH, w.OW, channels} }

// each visits every tap of every position in order, with the indices of its output and input pixels.
// It skips taps that fall in the padding.
func (w Window) each(visit func(out, in, tap int)) {
	for out := range w.N * w.OH * w.OW {
		image, oy, ox := out/(w.OH*w.OW), out/w.OW%w.OH, out%w.OW
		for tap := range w.Taps() {
			y, x := oy*w.Stride+tap/w.KW-w.Pad, ox*w.Stride+tap%w.KW-w.Pad
			if y >= 0 && y < w.H && x >= 0 && x < w.W {
				visit(out, (image*w.H+y)*w.W+x, tap)
			}
		}
	}
}
