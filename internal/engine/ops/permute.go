package ops

import "slices"

// Swap turns [Outer, A, B, Inner] into [Outer, B, A, Inner]. Any permutation of axes is a few of these.
type Swap struct{ Outer, A, B, Inner int }

// Permute reorders the axes of x: axis i of the result is axis axes[i] of x.
func Permute(x *Node, axes ...int) *Node {
	order := make([]int, x.Dims()) // the axes as they now lie
	for i := range order {
		order[i] = i
	}
	if !slices.Equal(slices.Sorted(slices.Values(axes)), order) {
		fail("%v is no order of the axes of shape %v", axes, x.Shape())
	}
	for to, axis := range axes {
		from := slices.Index(order, axis)
		if from == to {
			continue
		}
		end := from + 1 // axes that stay neighbours move together
		for end < len(order) && order[end] == axes[to+end-from] {
			end++
		}
		moved := func(s []int) []int { return slices.Concat(s[:to], s[from:end], s[to:from], s[end:]) }
		shape := x.Shape()
		if s := (Swap{Size(shape[:to]), Size(shape[to:from]), Size(shape[from:end]), Size(shape[end:])}); s.A > 1 && s.B > 1 {
			x = apply(s, moved(shape), x)
		} else {
			x = Reshape(x, moved(shape)...)
		}
		order = moved(order)
	}
	return x
}

func (s Swap) eval(out []float64, in [][]float64) {
	for i := range out {
		inner, a, b, outer := i%s.Inner, i/s.Inner%s.A, i/(s.Inner*s.A)%s.B, i/(s.Inner*s.A*s.B)
		out[i] = in[0][((outer*s.A+a)*s.B+b)*s.Inner+inner]
	}
}

func (s Swap) derive(_ int, in []*Node, _, g *Node) *Node {
	return apply(Swap{s.Outer, s.B, s.A, s.Inner}, in[0].Shape(), g)
}
