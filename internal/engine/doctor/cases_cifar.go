package doctor

import "github.com/gengap/gengap/internal/engine/ops"

// cifarConvolutions has the shapes of ResNet-20 and airbench that a GPU treats in another way than the small
// CNN's. cuBLAS picks its kernels by shape, and the number of channels decides how patches are moved.
func (m *generator) cifarConvolutions() (all []opCase) {
	// Sums of small whole numbers are exact in any order, so that rounding in the long ones cannot fail a sound GPU.
	whole := func(n int) []float32 {
		x := m.integers(n, 7)
		for i := range x {
			x[i] -= 3
		}
		return x
	}
	for _, c := range []struct {
		name                                               string
		images, side, channels, filters, size, stride, pad int
	}{
		{"ResNet's first", 8, 32, 3, 16, 3, 1, 1},
		{"ResNet's narrow", 8, 32, 16, 16, 3, 1, 1},
		{"ResNet's strided", 8, 32, 16, 32, 3, 2, 1},
		{"airbench's whitening", 8, 32, 3, 24, 2, 1, 0},
		{"airbench's odd-sided", 2, 31, 24, 64, 3, 1, 1},
		{"airbench's wide", 8, 3, 256, 256, 3, 1, 1},
	} {
		out := (c.side+2*c.pad-c.size)/c.stride + 1
		f := ops.Filters{F: c.filters, Groups: 1, Window: ops.Square(c.size, c.stride, c.pad).Over(c.images, c.side, c.side, c.channels)}
		images, weights, maps := whole(f.N*f.H*f.W*f.C), whole(f.Taps()*f.C*f.F), whole(f.N*out*out*f.F)
		all = append(all,
			m.newCase(c.name+" convolution", ops.Conv{Filters: f}, len(maps), images, weights),
			m.newCase(c.name+", input's gradient", ops.ConvGradInput{Filters: f}, len(images), maps, weights),
			m.newCase(c.name+", weight's gradient", ops.ConvGradWeight{Filters: f}, len(weights), images, maps),
		)
	}
	return all
}
