package plan

import (
	"fmt"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bind builds a graph on inputs of some shapes, and gives its inputs and outputs buffers.
func bind(t *testing.T, device backend.Backend[float32], shapes [][]int, build func(x []*ops.Node) []*ops.Node) (inputs, outputs []Binding[float32]) {
	t.Helper()
	g := gorgonia.NewGraph()
	var x, y []*ops.Node
	if err := ops.Build(func() error {
		for i, shape := range shapes {
			x = append(x, gorgonia.NewTensor(g, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(fmt.Sprint(i))))
		}
		y = build(x)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return must(Allocate(device, x...)), must(Allocate(device, y...))
}

func TestWhatIsFused(t *testing.T) {
	image, filters, matrix := []int{32, 16, 16, 32}, []int{3, 3, 32, 32}, []int{4, 4}
	for _, c := range []struct {
		shapes [][]int
		build  func(x []*ops.Node) []*ops.Node
		want   []any
	}{
		{[][]int{matrix, matrix}, func(x []*ops.Node) []*ops.Node {
			return []*ops.Node{ops.ReLU(ops.MatMul(x[0], x[1], nil), 0)}
		}, []any{backend.FusedMatMul{}}},
		{[][]int{matrix, matrix}, func(x []*ops.Node) []*ops.Node { // The values before the ReLU are read again.
			y := ops.MatMul(x[0], x[1], nil)
			return []*ops.Node{ops.Add(ops.ReLU(y, 0), y)}
		}, []any{backend.FusedMatMul{}, ops.ReLUOp{}, ops.Binary{}}},
		{[][]int{image, filters}, func(x []*ops.Node) []*ops.Node {
			return ops.Grad(ops.MaxPool(ops.ReLU(ops.Convolve(x[0], x[1], nil, 1, 1), 0), 2, 2, 2), x...)
		}, []any{
			backend.ConvReLU{}, backend.Chain{}, // the maxima and their indices
			ops.Fill{}, ops.Gate{}, ops.PoolScatter{}, backend.SparseConvGradInput{}, backend.SparseConvGradWeight{},
		}},
	} {
		device := cpu.New[float32](1)
		inputs, outputs := bind(t, device, c.shapes, c.build)
		inputs[0].Version = new(int)
		var got, want []string
		for _, instruction := range must(Code(device, inputs, outputs)) {
			got = append(got, fmt.Sprintf("%T", instruction.Op))
			if op, ok := instruction.Op.(backend.FusedMatMul); ok && op.Version != inputs[0].Version {
				t.Error("a product is not told when its left factor changes")
			}
		}
		for _, op := range c.want {
			want = append(want, fmt.Sprintf("%T", op))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// randomGraph mixes images and rows of channels in every way that a chain allows, and some that it does not.
func randomGraph(seed uint64, x []*ops.Node) []*ops.Node {
	source := random.New(seed, "test").At(0)
	images, rows := []*ops.Node{x[0]}, []*ops.Node{x[1]}
	pick := func(nodes []*ops.Node) *ops.Node { return nodes[max(0, len(nodes)-1-source.IntN(2))] }
	for range 14 {
		switch a := pick(images); source.IntN(8) {
		case 0:
			images = append(images, ops.Add(a, pick(images)))
		case 1:
			images = append(images, ops.Sub(a, pick(rows)))
		case 2:
			images = append(images, ops.ReLU(a, 0.5))
		case 3:
			rows = append(rows, ops.SumAxes(a, 0, 3))
		case 4:
			rows = append(rows, ops.Affine(pick(rows), 1e-3, 1))
		case 5:
			images = append(images, ops.Reshape(ops.Broadcast(pick(rows), 0, size(a)/size(x[1])), a.Shape()...))
		case 6:
			pooled := ops.MaxPool(a, 2, 2, 2)
			images = append(images, ops.VJP(pooled, pooled, a)...)
		case 7: // All of a large tensor is read for each row of a larger one, and the next op could reuse its buffer.
			copies := ops.Broadcast(ops.Tanh(a), 0, 4)
			next := ops.Sigmoid(a)
			images = append(images, ops.Add(next, ops.SumAxes(copies, 0, 1)))
		}
	}
	return []*ops.Node{images[len(images)-1], ops.Scale(rows[len(rows)-1], 2)}
}

func TestChainsChangeNoBit(t *testing.T) {
	longest := 0
	for seed := range uint64(testutil.Size(60, 15)) {
		device := cpu.New[float32](1 + int(seed%3))
		side := 16 - 2*int(seed%5/4) // With 14, the rows of a sum are not whole blocks.
		inputs, outputs := bind(t, device, [][]int{{24, side, side, 32}, {32}}, func(x []*ops.Node) []*ops.Node { return randomGraph(seed, x) })
		for _, in := range inputs {
			numbers := make([]float32, in.Buffer.Len())
			for i := range numbers {
				numbers[i] = float32(i*i%2003-1001) / 1000
			}
			in.Buffer.Write(numbers)
		}
		v := valuesOf(inputs, outputs)
		operations := must(v.schedule())
		chained := chain(operations)
		if !slices.Equal(results(t, device, inputs, v, chained), results(t, device, inputs, v, operations)) {
			t.Errorf("seed %d: the chained program differs from its operations one by one", seed)
		}
		for _, s := range chained {
			longest = max(longest, len(s.links))
		}
		device.Close()
	}
	if longest < 5 {
		t.Errorf("the longest chain had %d links, which tests little", longest)
	}
}

func TestAStepMayHaveSeveralOutputs(t *testing.T) {
	type meanAndVariance struct{}
	device := cpu.New[float32](1)
	inputs, nodes := bind(t, device, [][]int{{1}}, func(x []*ops.Node) []*ops.Node {
		return []*ops.Node{ops.Exp(x[0]), ops.Log(x[0]), ops.Tanh(x[0]), ops.Sin(x[0])}
	})
	x, y, mean, variance, result := inputs[0].Node, nodes[0].Node, nodes[1].Node, nodes[2].Node, nodes[3].Node
	code := must(allocate(device, map[*ops.Node]backend.Buffer[float32]{x: inputs[0].Buffer}, []operation{
		{op: ops.Unary{}, in: []*ops.Node{x}, out: []*ops.Node{y}},
		{op: meanAndVariance{}, in: []*ops.Node{y}, out: []*ops.Node{mean, variance}},
		{op: ops.Binary{}, in: []*ops.Node{mean, variance}, out: []*ops.Node{result}},
	}))
	for i, buffer := range slices.Concat(code[1].In, code[1].Out) {
		buffer.Write([]float32{float32(i)})
	}
	got := make([]float32, 3)
	for i, buffer := range slices.Concat(code[0].Out, code[2].In) {
		buffer.Read(got[i:][:1])
	}
	if !slices.Equal(got, []float32{0, 1, 2}) {
		t.Errorf("the input and the two outputs hold %v, so they share a buffer or are mixed up", got)
	}
}
