package layers

import "github.com/gengap/gengap/internal/numeric/linear"

// A Window is the patch of pixels that a pooling slides over each channel.
type Window struct{ Height, Width, Stride int }

// Window returns that of a pooling.
func (l Layer) Window() Window {
	if l.Pool.Global {
		in := linear.ImageOf(l.InputShape)
		return Window{in.Height, in.Width, max(in.Height, in.Width)}
	}
	return Window{l.Size, l.Size, l.Stride}
}

// Len returns the number of pixels in the window.
func (w Window) Len() int { return w.Height * w.Width }

// Over returns the image of the places that the window takes on an input.
func (w Window) Over(in linear.Image) linear.Image {
	return linear.Image{Channels: in.Channels, Height: (in.Height-w.Height)/w.Stride + 1, Width: (in.Width-w.Width)/w.Stride + 1}
}

// Pooled returns, for each output of a pooling, the indices of its inputs in reading order.
func (l Layer) Pooled() [][]int {
	w, in := l.Window(), linear.ImageOf(l.InputShape)
	out := w.Over(in)
	pooled := make([][]int, out.Len())
	for i := range pooled {
		channel := i / out.Pixels()
		top := i % out.Pixels() / out.Width * w.Stride
		left := i % out.Width * w.Stride
		pooled[i] = make([]int, w.Len())
		for k := range pooled[i] {
			pooled[i][k] = (channel*in.Height+top+k/w.Width)*in.Width + left + k%w.Width
		}
	}
	return pooled
}
