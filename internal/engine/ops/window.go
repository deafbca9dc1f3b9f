package ops

import "slices"

// A Geometry says how a patch slides over an image. Each pair has the height first, and then the width.
type Geometry struct {
	Size, Stride  [2]int
	Dilation      [2]int // the distance between neighbouring taps
	Before, After [2]int // the padding
}

// Square returns the geometry that is the same along both axes, and has no dilation.
func Square(size, stride, pad int) Geometry {
	both := func(n int) [2]int { return [2]int{n, n} }
	return Geometry{Size: both(size), Stride: both(stride), Dilation: both(1), Before: both(pad), After: both(pad)}
}

// Plain reports whether the geometry is one that Square gives.
func (g Geometry) Plain() bool { return g == Square(g.Size[0], g.Stride[0], g.Before[0]) }

// Taps returns the number of pixels in the patch.
func (g Geometry) Taps() int { return g.Size[0] * g.Size[1] }

// Extent returns how many pixels the patch spans along an axis.
func (g Geometry) Extent(axis int) int { return (g.Size[axis]-1)*g.Dilation[axis] + 1 }

// Places returns how many positions the patch takes along an axis of n pixels.
func (g Geometry) Places(axis, n int) int {
	return (n+g.Before[axis]+g.After[axis]-g.Extent(axis))/g.Stride[axis] + 1
}

// Sensible reports whether all lengths are positive, no padding is negative, and none is so large as to overflow.
func (g Geometry) Sensible() bool {
	lengths, pads := slices.Concat(g.Size[:], g.Stride[:], g.Dilation[:]), slices.Concat(g.Before[:], g.After[:])
	return slices.Min(lengths) >= 1 && slices.Min(pads) >= 0 && max(slices.Max(lengths), slices.Max(pads)) < 1<<30
}

// Fits reports whether a sensible patch has room on an image and its padding.
func (g Geometry) Fits(height, width int) bool {
	return g.Extent(0) <= height+g.Before[0]+g.After[0] && g.Extent(1) <= width+g.Before[1]+g.After[1]
}

// Over returns the window of the geometry over n images.
func (g Geometry) Over(n, height, width, channels int) Window {
	return Window{
		N: n, H: height, W: width, C: channels, KH: g.Size[0], KW: g.Size[1], SH: g.Stride[0], SW: g.Stride[1],
		DH: g.Dilation[0], DW: g.Dilation[1], Top: g.Before[0], Left: g.Before[1], OH: g.Places(0, height), OW: g.Places(1, width),
	}
}

// A Window says how a patch of KH×KW pixels slides over N images of H×W pixels and C channels. It
// takes OH×OW positions in each image. A tap is a pixel of the patch, numbered in row-major order.
type Window struct {
	N, H, W, C int
	KH, KW     int
	SH, SW     int // the strides
	DH, DW     int // the dilations
	Top, Left  int // the padding before the image; after it there is as much as the last position needs
	OH, OW     int
}

func slide(x *Node, g Geometry) Window {
	s := x.Shape()
	switch {
	case len(s) != 4:
		fail("it takes images, and its input has %d numbers in a row", Size(s[1:]))
	case !g.Sensible() && g.Plain():
		fail("a %d×%d window with stride %d and padding %d makes no sense", g.Size[0], g.Size[1], g.Stride[0], g.Before[0])
	case !g.Sensible():
		fail("a %d×%d window with strides %v, dilations %v and padding %v makes no sense",
			g.Size[0], g.Size[1], g.Stride, g.Dilation, slices.Concat(g.Before[:], g.After[:]))
	case !g.Fits(s[1], s[2]):
		fail("a %d×%d window does not fit images of %d×%d", g.Extent(0), g.Extent(1), s[1], s[2])
	}
	return g.Over(s[0], s[1], s[2], s[3])
}

// Taps returns the number of pixels in the patch.
func (w Window) Taps() int { return w.KH * w.KW }

// Bottom returns how many lines of padding are read below the image.
func (w Window) Bottom() int { return max(0, (w.OH-1)*w.SH+(w.KH-1)*w.DH+1-w.Top-w.H) }

// Right returns how many columns of padding are read to the right of the image.
func (w Window) Right() int { return max(0, (w.OW-1)*w.SW+(w.KW-1)*w.DW+1-w.Left-w.W) }

// Padded reports whether any tap falls outside the image.
func (w Window) Padded() bool { return w.Top+w.Left+w.Bottom()+w.Right() > 0 }

// Contiguous reports whether the patch has no gaps, and moves one pixel at a time.
func (w Window) Contiguous() bool { return w.SH == 1 && w.SW == 1 && w.DH == 1 && w.DW == 1 }

func (w Window) inShape() []int              { return []int{w.N, w.H, w.W, w.C} }
func (w Window) outShape(channels int) []int { return []int{w.N, w.OH, w.OW, channels} }

// each visits every tap of every position in order, with the indices of its output and input pixels.
// It skips taps that fall in the padding.
func (w Window) each(visit func(out, in, tap int)) {
	for out := range w.N * w.OH * w.OW {
		image, oy, ox := out/(w.OH*w.OW), out/w.OW%w.OH, out%w.OW
		for tap := range w.Taps() {
			y, x := oy*w.SH+tap/w.KW*w.DH-w.Top, ox*w.SW+tap%w.KW*w.DW-w.Left
			if y >= 0 && y < w.H && x >= 0 && x < w.W {
				visit(out, (image*w.H+y)*w.W+x, tap)
			}
		}
	}
}
