package layers

import (
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/numeric/linear"
)

// A Window is the patch of pixels that a pooling slides over each channel of its input.
type Window struct {
	ops.Pooling
	in linear.Image
}

// Window returns that of a pooling.
func (l Layer) Window() Window {
	in := linear.ImageOf(l.InputShape)
	if l.Pool.Global {
		whole := ops.Square(0, max(in.Height, in.Width), 0)
		whole.Size = [2]int{in.Height, in.Width}
		return Window{ops.Pooling{Geometry: whole}, in}
	}
	return Window{l.Pool.Window(l.settings(), l.InputShape), in}
}

// Len returns the number of pixels in the window. Some may be padding.
func (w Window) Len() int { return w.Taps() }

// Out returns the image of the places that the window takes.
func (w Window) Out() linear.Image {
	g := w.Covering(w.in.Height, w.in.Width)
	return linear.Image{Channels: w.in.Channels, Height: g.Places(0, w.in.Height), Width: g.Places(1, w.in.Width)}
}

// Pooled returns, for each output of a pooling, the indices of its inputs in reading order. Padding has none.
func (l Layer) Pooled() [][]int {
	w := l.Window()
	in, out := w.in, w.Out()
	pooled := make([][]int, out.Len())
	for i := range pooled {
		channel := i / out.Pixels()
		top := i%out.Pixels()/out.Width*w.Stride[0] - w.Before[0]
		left := i%out.Width*w.Stride[1] - w.Before[1]
		pooled[i] = make([]int, 0, w.Len())
		for y := max(top, 0); y < min(top+w.Size[0], in.Height); y++ {
			for x := max(left, 0); x < min(left+w.Size[1], in.Width); x++ {
				pooled[i] = append(pooled[i], (channel*in.Height+y)*in.Width+x)
			}
		}
	}
	return pooled
}

// Divisors returns what an average pooling divides the sum of each output's inputs by. They are those of one channel,
// and the same for each.
func (l Layer) Divisors() []float64 {
	w := l.Window()
	return w.Divisors(w.in.Height, w.in.Width)
}

// Filters returns the geometry of a convolution, and its number of groups.
func (l Layer) Filters() (g ops.Geometry, groups int) {
	return l.Linear.Filters(l.settings(), l.InputShape)
}
