package ops

import (
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/testutil"
)

// valueAt evaluates a node, with the definitions of its ops, at some values of the inputs.
func valueAt(n *Node, inputs map[*Node]float64) float64 {
	if Of(n) == nil {
		return inputs[n]
	}
	var in [][]float64
	for _, child := range Children(n) {
		in = append(in, []float64{valueAt(child, inputs)})
	}
	out := []float64{0}
	Of(n).eval(out, in)
	return out[0]
}

// Whatever function an op is given, its derivative is right, or an error that names it.
func TestNoFuncGetsAnothersDerivative(t *testing.T) {
	all, differentiated := kernel.Funcs(), 0
	for _, f := range append(all, kernel.Func(len(all))) {
		for i, op := range []Op{Unary{f, [2]float64{-1.5, 0.25}}, Binary{f}} {
			g := gorgonia.NewGraph()
			a := gorgonia.NewVector(g, tensor.Float64, gorgonia.WithShape(1), gorgonia.WithName("a"))
			in := []*Node{a, InputLike(a, "b")}[:i+1]
			var y *Node
			var gradients []*Node
			err := Build(func() error {
				y = apply(op, a.Shape(), in...)
				gradients = Grad(y, in...)
				return nil
			})
			if err != nil {
				if !strings.Contains(err.Error(), "the function "+f.String()+" has no derivative") {
					t.Errorf("%T of %v: %v", op, f, err)
				}
				continue
			}
			differentiated++
			for j, x := range in {
				const h = 1e-6
				at := func(shift float64) map[*Node]float64 {
					point := map[*Node]float64{in[i]: 1.3}
					point[a] = 0.7
					point[x] += shift
					return point
				}
				want := (valueAt(y, at(h)) - valueAt(y, at(-h))) / (2 * h)
				if f == kernel.Copy { // It stops the gradient.
					want = 0
				}
				if got := valueAt(gradients[j], at(0)); !testutil.Near(got, want, 1e-8) {
					t.Errorf("the derivative of %v by input %d is %v, want %v", f, j, got, want)
				}
			}
		}
	}
	if differentiated < 14 {
		t.Errorf("only %d functions have a derivative", differentiated)
	}
}

func TestGorgoniasMachinesAreToldOfAnUnknownFunc(t *testing.T) {
	op := adapter{op: Unary{Func: kernel.Add}, dtype: tensor.Float64, shape: tensor.Shape{1}}
	if _, err := op.Do(ValueOf([]float64{1}, op.shape)); err == nil || !strings.Contains(err.Error(), "Add") {
		t.Errorf("got %v", err)
	}
}
