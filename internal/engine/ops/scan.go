package ops

// Scan is the complex recurrence x[t] = λ·x[t−1] + b[t], from x[−1] = 0, with one pole λ
// for each state. Its inputs are b, [Rows, Steps, 2, States], and λ, [2, States]: the real
// parts, then the imaginary ones. With Adjoint set it runs from the last step to the
// first, with the conjugate of λ.
type Scan struct {
	Rows, Steps, States int
	Adjoint             bool
}

// Recur returns the states x of a Scan, in the shape of the drive b.
func Recur(drive, poles *Node) *Node {
	shape := drive.Shape()
	if len(shape) != 4 || shape[2] != 2 || poles.Dims() != 2 || !poles.Shape().Eq(shape[2:]) {
		fail("poles of shape %v cannot scan shape %v", poles.Shape(), shape)
	}
	return apply(Scan{Rows: shape[0], Steps: shape[1], States: shape[3]}, shape, drive, poles)
}

// Step returns the time step that the scan takes i-th.
func (s Scan) Step(i int) int {
	if s.Adjoint {
		return s.Steps - 1 - i
	}
	return i
}

func (s Scan) eval(out []float64, in [][]float64) {
	for row := range s.Rows {
		for j := range s.States {
			pole, x := complex(in[1][j], in[1][s.States+j]), 0i
			if s.Adjoint {
				pole = complex(real(pole), -imag(pole))
			}
			for i := range s.Steps {
				re := (row*s.Steps+s.Step(i))*2*s.States + j
				im := re + s.States
				x = pole*x + complex(in[0][re], in[0][im])
				out[re], out[im] = real(x), imag(x)
			}
		}
	}
}

// The gradient by b is the scan of g the other way. That by λ is Σ f[t]·conj(e[t−1]),
// where e is whichever of the two scans runs forwards, and f the other.
func (s Scan) derive(i int, in []*Node, x, g *Node) *Node {
	other := s
	other.Adjoint = !s.Adjoint
	earlier, later := x, apply(other, x.Shape(), g, in[1])
	if i == 0 {
		return later
	}
	if s.Steps == 1 {
		return nil
	}
	if s.Adjoint {
		earlier, later = later, earlier
	}
	earlier, later = Slice(earlier, 1, 0, s.Steps-1), Slice(later, 1, 1, s.Steps)
	cross := func(a, b *Node) *Node { return SumAxes(Mul(Slice(a, 2, 0, 1), Slice(b, 2, 1, 2)), 0, 3) }
	return Concat(0, SumAxes(Mul(earlier, later), 0, 3), Sub(cross(earlier, later), cross(later, earlier)))
}
