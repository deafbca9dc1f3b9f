package ops

// Shift reads each image at an offset, and may then mirror it:
//
//	out[y, x] = in[y + Down, x′ + Across], where x′ is W − 1 − x if Mirror is set, and otherwise x.
//
// Beyond its edges an image is continued by [Reflect]. Adjoint asks for the transpose of that linear map.
type Shift struct {
	H, W, C         int
	Down, Across    int
	Mirror, Adjoint bool
}

// Shifted returns images that are read at an offset, and then mirrored or not.
func Shifted(x *Node, down, across int, mirror bool) *Node {
	shape := x.Shape()
	switch {
	case len(shape) != 4:
		fail("shape %v is not that of images", shape)
	case max(down, -down) >= shape[1] || max(across, -across) >= shape[2]:
		fail("images of %d×%d cannot be shifted by %d and %d", shape[1], shape[2], down, across)
	case down == 0 && across == 0 && !mirror:
		return x
	}
	return apply(Shift{H: shape[1], W: shape[2], C: shape[3], Down: down, Across: across, Mirror: mirror}, shape, x)
}

// Reflect takes an index that is less than n beyond 0 … n−1 back into that range. The edge is not
// repeated, as in PyTorch's reflection padding: −1 becomes 1, and n becomes n − 2.
func Reflect(i, n int) int {
	if i >= n {
		return 2*(n-1) - i
	}
	return max(i, -i)
}

// Row returns the row of the input that a row of the output is read from.
func (s Shift) Row(y int) int { return Reflect(y+s.Down, s.H) }

// Column returns the column of the input that a column of the output is read from.
func (s Shift) Column(x int) int {
	if s.Mirror {
		x = s.W - 1 - x
	}
	return Reflect(x+s.Across, s.W)
}

func (s Shift) eval(out []float64, in [][]float64) {
	for i := range out {
		c, x, y, image := i%s.C, i/s.C%s.W, i/(s.C*s.W)%s.H, i/(s.C*s.W*s.H)
		source := ((image*s.H+s.Row(y))*s.W+s.Column(x))*s.C + c
		if s.Adjoint {
			out[source] += in[0][i]
		} else {
			out[i] = in[0][source]
		}
	}
}

func (s Shift) derive(_ int, _ []*Node, _, g *Node) *Node {
	s.Adjoint = !s.Adjoint
	return apply(s, g.Shape(), g)
}
