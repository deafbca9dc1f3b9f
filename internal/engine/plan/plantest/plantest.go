// Package plantest checks graphs of ops: against gorgonia's own machine, and
// against finite differences.
package plantest

import (
	"fmt"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

// Must ends a test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Input adds an input of the same graph and type as another node.
func Input(like *ops.Node, name string, shape ...int) *ops.Node {
	return gorgonia.NewTensor(like.Graph(), like.Dtype(), len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name))
}

// Draw returns values for inputs, uniform on (low, high) and exact in float32.
func Draw(inputs []*ops.Node, low, high float64) [][]float64 {
	values := make([][]float64, len(inputs))
	for i, in := range inputs {
		source := random.New(1, in.Name()).At(0)
		for range ops.Size(in.Shape()) {
			values[i] = append(values[i], float64(float32(low+(high-low)*source.Float64())))
		}
	}
	return values
}

func convert[To, From kernel.Float](x []From) []To {
	converted, _ := ops.Elements[To](ops.ValueOf(x, []int{len(x)}))
	return converted
}

// Compile returns the outputs as a function of the inputs, run as a plan.
func Compile[T kernel.Float](t testing.TB, threads int, inputs, outputs []*ops.Node) func(values [][]float64) [][]float64 {
	t.Helper()
	device := cpu.New[T](threads)
	t.Cleanup(device.Close)
	return CompileOn[T](t, device, inputs, outputs)
}

// CompileOn is Compile for any back end.
func CompileOn[T kernel.Float](t testing.TB, device backend.Backend[T], inputs, outputs []*ops.Node) func(values [][]float64) [][]float64 {
	t.Helper()
	in, err := plan.Allocate[T](device, inputs...)
	Must(t, err)
	out, err := plan.Allocate[T](device, outputs...)
	Must(t, err)
	program, err := plan.Program(device, nil, in, out)
	Must(t, err)
	return func(values [][]float64) [][]float64 {
		for i := range in {
			in[i].Buffer.Write(convert[T](values[i]))
		}
		Must(t, program.Run())
		results := make([][]float64, len(out))
		for i := range out {
			result := make([]T, out[i].Buffer.Len())
			out[i].Buffer.Read(result)
			results[i] = convert[float64](result)
		}
		return results
	}
}

// OnTape computes the outputs with gorgonia's TapeMachine.
func OnTape[T kernel.Float](t testing.TB, inputs, outputs []*ops.Node, values [][]float64) [][]float64 {
	t.Helper()
	read := make([]gorgonia.Value, len(outputs))
	for i, out := range outputs {
		gorgonia.Read(out, &read[i])
	}
	machine := gorgonia.NewTapeMachine(outputs[0].Graph())
	for i, in := range inputs {
		Must(t, gorgonia.Let(in, ops.ValueOf(convert[T](values[i]), in.Shape())))
	}
	Must(t, machine.RunAll())
	results := make([][]float64, len(outputs))
	for i := range read {
		var err error
		results[i], err = ops.Elements[float64](read[i])
		Must(t, err)
	}
	Must(t, machine.Close())
	return results
}

// Agree checks each array to within a tolerance, times its largest size if that is above 1.
func Agree(t testing.TB, what string, got, want [][]float64, tolerance float64) {
	t.Helper()
	for i := range want {
		scale := max(1, slices.Max(want[i]), -slices.Min(want[i]))
		for j := range want[i] {
			if !testutil.Near(got[i][j], want[i][j], tolerance*scale) {
				t.Fatalf("%s: element %d of array %d is %v, want %v", what, j, i, got[i][j], want[i][j])
			}
		}
	}
}

// Derivatives holds a random scalar function of a node, its gradients, a random
// linear function of those, and its gradients: a Hessian-vector product.
type Derivatives struct {
	Weights       []*ops.Node // the inputs that it adds to the graph
	Cost, Slope   *ops.Node
	First, Second []*ops.Node
}

// Differentiate builds Derivatives. The cost is curved, so that the second
// derivative of a linear op is not trivially zero.
func Differentiate(t testing.TB, y *ops.Node, by []*ops.Node) (d Derivatives) {
	t.Helper()
	project := func(x *ops.Node) *ops.Node {
		size := ops.Size(x.Shape())
		weights := Input(x, fmt.Sprint("projection", len(d.Weights)), 1, size)
		d.Weights = append(d.Weights, weights)
		return ops.SumAxes(ops.Mul(ops.Reshape(x, 1, size), weights), 1, 2)
	}
	Must(t, ops.Build(func() error {
		d.Cost = project(ops.Mul(y, ops.Affine(y, 0.5, 1)))
		d.First = ops.Grad(d.Cost, by...)
		d.Slope = project(d.First[0])
		for _, g := range d.First[1:] {
			d.Slope = ops.Add(d.Slope, project(g))
		}
		d.Second = ops.Grad(d.Slope, by...)
		return nil
	}))
	return d
}

// CheckDerivatives compares the first and second derivatives of a float64 node,
// by the first count inputs, with central differences, to 1e-6.
func CheckDerivatives(t testing.TB, y *ops.Node, inputs []*ops.Node, values [][]float64, count int) {
	t.Helper()
	d := Differentiate(t, y, inputs[:count])
	inputs, values = slices.Concat(inputs, d.Weights), slices.Concat(values, Draw(d.Weights, -1, 1))
	scalars := Compile[float64](t, 1, inputs, []*ops.Node{d.Cost, d.Slope})
	first, second := make([][]float64, count), make([][]float64, count)
	for i := range count {
		for j, x := range values[i] {
			const h = 1e-6
			values[i][j] = x + h
			above := scalars(values)
			values[i][j] = x - h
			below := scalars(values)
			values[i][j] = x
			first[i] = append(first[i], (above[0][0]-below[0][0])/(2*h))
			second[i] = append(second[i], (above[1][0]-below[1][0])/(2*h))
		}
	}
	Agree(t, "first derivative", Compile[float64](t, 1, inputs, d.First)(values), first, 1e-6)
	Agree(t, "second derivative", Compile[float64](t, 1, inputs, d.Second)(values), second, 1e-6)
}

// CheckPlans compares a float32 node and its two derivatives with the
// TapeMachine on each instruction set, and wants the same bits from any threads.
func CheckPlans(t testing.TB, y *ops.Node, inputs []*ops.Node, values [][]float64, count int) {
	t.Helper()
	d := Differentiate(t, y, inputs[:count])
	inputs, values = slices.Concat(inputs, d.Weights), slices.Concat(values, Draw(d.Weights, -1, 1))
	outputs := slices.Concat([]*ops.Node{y}, d.First, d.Second)
	want := OnTape[float32](t, inputs, outputs, values)
	for _, isa := range kernel.Supported() {
		func() {
			defer kernel.Use(isa)()
			run := Compile[float32](t, 1, inputs, outputs)
			run(Draw(inputs, 0.5, 1)) // leaves the buffers dirty
			got := run(values)
			Agree(t, string(isa), got, want, 2e-5)
			for _, threads := range []int{2, 3} {
				Agree(t, fmt.Sprint(isa, " on threads: ", threads), Compile[float32](t, threads, inputs, outputs)(values), got, 0)
			}
		}()
	}
}
