package regions

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/params"
	"github.com/gengap/gengap/measures"
)

// A builder makes layers one after another, in PyTorch's layout.
type builder struct {
	tensors []measures.Tensor
	shape   []int // of the latest output
}

func (b *builder) build(l measures.Layer) (layer, error) {
	switch l.Kind {
	case measures.Dense:
		return b.dense(l)
	case measures.BatchNorm:
		return b.normalisation(l)
	case measures.ReLU:
		return rectifier(0), nil
	case measures.LeakyReLU:
		return rectifier(l.Slope), nil
	}
	if len(b.shape) != 3 {
		return layer{}, fault.Inputf("%s takes images, and its input is a flat row of numbers", l.Name)
	}
	if l.Kind == measures.GlobalAvgPool {
		windows := b.windows(b.shape[1], b.shape[2], 1, 0)
		b.shape = b.shape[:1]
		return mean(windows), nil
	}
	if l.Size < 1 || l.Stride < 1 || l.Pad < 0 || l.Size > min(b.shape[1], b.shape[2])+2*l.Pad {
		return layer{}, fault.Inputf("the window of %s does not fit its input, of shape %v", l.Name, b.shape)
	}
	switch l.Kind {
	case measures.Conv:
		return b.convolution(l)
	case measures.AvgPool:
		return mean(b.windows(l.Size, l.Size, l.Stride, 0)), nil
	}
	return largest(b.windows(l.Size, l.Size, l.Stride, 0)), nil
}

// pointwise makes a layer of a function of one point.
func pointwise(f func(out, in []float64)) layer {
	return layer{apply: func(_ *scratch, out, in matrix) {
		for i := range in.Rows {
			f(rowOf(out, i), rowOf(in, i))
		}
	}}
}

func rectifier(slope float64) layer {
	l := pointwise(func(out, in []float64) {
		for i, z := range in {
			out[i] = max(z, 0) + slope*min(z, 0)
		}
	})
	l.rectifier = true
	return l
}

func mean(windows [][]int) layer {
	return pointwise(func(out, in []float64) {
		for i, window := range windows {
			sum := 0.0
			for _, j := range window {
				sum += in[j]
			}
			out[i] = sum / float64(len(window))
		}
	})
}

func largest(windows [][]int) layer {
	l := pointwise(func(out, in []float64) {
		for i, window := range windows {
			out[i] = in[winner(window, in)]
		}
	})
	l.windows = windows
	return l
}

// winner returns the first member of a window to hold its largest value.
func winner(window []int, values []float64) int {
	best := window[0]
	for _, j := range window[1:] {
		if values[j] > values[best] {
			best = j
		}
	}
	return best
}

func (b *builder) dense(l measures.Layer) (layer, error) {
	w, bias, err := params.Layer(b.tensors, l.Name, 0, ops.Size(b.shape))
	if err != nil {
		return layer{}, err
	}
	b.shape = w.Shape[:1]
	weight := kernel.RowMajor(w.Data, w.Shape[0], w.Shape[1])
	return layer{apply: func(s *scratch, out, in matrix) {
		s.Mul(out, in, weight.T())
		for i := 0; bias != nil && i < out.Rows; i++ {
			floats.Add(rowOf(out, i), bias)
		}
	}}, nil
}

func (b *builder) normalisation(l measures.Layer) (layer, error) {
	var parts [4][]float64
	for i, part := range []string{".weight", ".bias", ".running_mean", ".running_var"} {
		a, err := params.Get(b.tensors, l.Name+part, b.shape[0])
		if err != nil {
			return layer{}, err
		}
		parts[i] = a.Data
	}
	gain, shift, centre, places := parts[0], parts[1], parts[2], ops.Size(b.shape[1:])
	for c, variance := range parts[3] {
		if variance+l.Epsilon <= 0 {
			return layer{}, measures.Undefined("%s has a variance that is not positive", l.Name)
		}
		gain[c] /= math.Sqrt(variance + l.Epsilon)
	}
	return pointwise(func(out, in []float64) {
		for c := range gain {
			for i := c * places; i < (c+1)*places; i++ {
				out[i] = gain[c]*(in[i]-centre[c]) + shift[c]
			}
		}
	}), nil
}

// padding stands in a window for a pixel outside the image.
const padding = -1

// windows slides a window over each channel, and returns the inputs that it covers
// at each place. The shape becomes that of the places.
func (b *builder) windows(height, width, stride, pad int) (windows [][]int) {
	in := b.shape
	b.shape = []int{in[0], (in[1]+2*pad-height)/stride + 1, (in[2]+2*pad-width)/stride + 1}
	rows, cols := b.shape[1], b.shape[2]
	for place := range ops.Size(b.shape) {
		channel, top, left := place/(rows*cols), place/cols%rows*stride-pad, place%cols*stride-pad
		window := make([]int, height*width)
		for tap := range window {
			window[tap] = padding
			if y, x := top+tap/width, left+tap%width; y >= 0 && y < in[1] && x >= 0 && x < in[2] {
				window[tap] = (channel*in[1]+y)*in[2] + x
			}
		}
		windows = append(windows, window)
	}
	return windows
}

func (b *builder) convolution(l measures.Layer) (layer, error) {
	w, bias, err := params.Layer(b.tensors, l.Name, 0, b.shape[0], l.Size, l.Size)
	if err != nil {
		return layer{}, err
	}
	windows, taps := b.windows(l.Size, l.Size, l.Stride, l.Pad), l.Size*l.Size
	b.shape[0] = w.Shape[0]
	filters, places := kernel.RowMajor(w.Data, w.Shape[0], ops.Size(w.Shape[1:])), ops.Size(b.shape[1:])
	sources := make([]int, filters.Cols*places) // of each element of the patches, [channel·tap, place]
	for k, window := range windows {
		for tap, j := range window {
			sources[(k/places*taps+tap)*places+k%places] = j
		}
	}
	return layer{apply: func(s *scratch, out, in matrix) {
		reshape(&s.patches, filters.Cols, places)
		for i := range in.Rows {
			image, maps := rowOf(in, i), kernel.RowMajor(rowOf(out, i), filters.Rows, places)
			for k, j := range sources {
				if s.patches.Data[k] = 0; j != padding {
					s.patches.Data[k] = image[j]
				}
			}
			s.Mul(maps, filters, s.patches)
			for c, shift := range bias {
				floats.AddConst(shift, rowOf(maps, c))
			}
		}
	}}, nil
}
