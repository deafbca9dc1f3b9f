package ops

// Filters is the geometry of a convolution. Its three ops are the derivatives of
// one trilinear form, Σ x[pixel, c]·w[tap, c, f]·y[position, f], by y, x and w; so
// the derivative of each is made of the other two.
type Filters struct {
	Window
	F int // output channels
	// The channels and the filters are cut into this many equal groups, and a filter reads only its own group.
	Groups int
}

// GroupChannels returns the number of channels that one filter reads.
func (f Filters) GroupChannels() int { return f.C / f.Groups }

// GroupFilters returns the number of filters in a group.
func (f Filters) GroupFilters() int { return f.F / f.Groups }

// Depth returns the number of weights in a filter.
func (f Filters) Depth() int { return f.Taps() * f.GroupChannels() }

// Depthwise reports whether each of several channels has one filter of its own.
func (f Filters) Depthwise() bool { return f.Groups > 1 && f.Groups == f.C && f.Groups == f.F }

// terms visits the indices of every term of the form.
func (f Filters) terms(visit func(x, w, y int)) {
	channels, filters := f.GroupChannels(), f.GroupFilters()
	f.each(func(out, in, tap int) {
		for c := range f.C {
			first := c / channels * filters
			for j := first; j < first+filters; j++ {
				visit(in*f.C+c, (tap*channels+c%channels)*f.F+j, out*f.F+j)
			}
		}
	})
}

func (f Filters) forward(x, w *Node) *Node   { return apply(Conv{f}, f.outShape(f.F), x, w) }
func (f Filters) gradInput(y, w *Node) *Node { return apply(ConvGradInput{f}, f.inShape(), y, w) }
func (f Filters) gradWeight(x, y *Node) *Node {
	return apply(ConvGradWeight{f}, []int{f.KH, f.KW, f.GroupChannels(), f.F}, x, y)
}

// Conv gives y from x, w and, if there is a third input, a bias.
type Conv struct{ Filters }

// Convolve correlates images with filters w of shape [height, width, in, out].
// The bias may be nil.
func Convolve(x, w, bias *Node, stride, pad int) *Node {
	g := Square(w.Shape()[0], stride, pad)
	g.Size[1] = w.Shape()[1]
	return ConvolveGroups(x, w, bias, g, 1)
}

// ConvolveGroups is Convolve for any geometry, with filters of shape [height, width, in/groups, out].
func ConvolveGroups(x, w, bias *Node, g Geometry, groups int) *Node {
	shape := w.Shape()
	f := Filters{slide(x, g), shape[3], groups}
	if shape[2]*groups != f.C {
		fail("filters of %d channels do not fit images of %d", shape[2]*groups, f.C)
	}
	if [2]int(shape) != g.Size || f.F%groups != 0 {
		fail("filters of shape %v do not fit %d groups and a window of %v", shape, groups, g.Size)
	}
	return apply(Conv{f}, f.outShape(f.F), withBias(x, w, bias, f.F)...)
}

func (c Conv) eval(out []float64, in [][]float64) {
	c.terms(func(x, w, y int) { out[y] += in[0][x] * in[1][w] })
	addBias(out, in)
}

func (c Conv) derive(i int, in []*Node, _, g *Node) *Node {
	switch i {
	case 0:
		return c.gradInput(g, in[1])
	case 1:
		return c.gradWeight(in[0], g)
	}
	return SumAxes(g, 0, 3)
}

// ConvGradInput gives x from y and w. If y is the gradient with respect to a convolution's output, x
// is that with respect to its input.
type ConvGradInput struct{ Filters }

func (c ConvGradInput) eval(out []float64, in [][]float64) {
	c.terms(func(x, w, y int) { out[x] += in[0][y] * in[1][w] })
}

func (c ConvGradInput) derive(i int, in []*Node, _, g *Node) *Node {
	if i == 0 {
		return c.forward(g, in[1])
	}
	return c.gradWeight(g, in[0])
}

// ConvGradWeight gives w from x and y. For the same y, w is the gradient with respect to the filters.
type ConvGradWeight struct{ Filters }

func (c ConvGradWeight) eval(out []float64, in [][]float64) {
	c.terms(func(x, w, y int) { out[w] += in[0][x] * in[1][y] })
}

func (c ConvGradWeight) derive(i int, in []*Node, _, g *Node) *Node {
	if i == 0 {
		return c.gradInput(in[1], g)
	}
	return c.forward(in[0], g)
}
