package plan

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

func batchNorm(x, scale, shift *ops.Node) *ops.Node {
	mean, variance := ops.Moments(x)
	return ops.Normalise(x, mean, ops.Mul(scale, ops.Rsqrt(ops.Affine(variance, 1, 1e-5))), shift)
}

// passes returns the ops that touch a tensor of at least some size, with a chain's links one by one.
func passes(operations []operation, least int) (all []string) {
	for _, s := range operations {
		if slices.ContainsFunc(slices.Concat(s.in, s.out), func(n *ops.Node) bool { return size(n) >= least }) {
			all = append(all, fmt.Sprintf("%T", s.op))
		}
		all = append(all, passes(s.links, least)...)
	}
	return all
}

func valuesOf(inputs, outputs []Binding[float32]) values {
	v := values{inputs: map[*ops.Node]*int{}, readers: map[*ops.Node]int{}}
	for _, in := range inputs {
		v.inputs[in.Node] = nil
	}
	for _, out := range outputs {
		v.outputs = append(v.outputs, storage(out.Node))
	}
	return v
}

// results runs operations, and returns the outputs' values one after another.
func results(t *testing.T, device backend.Backend[float32], inputs []Binding[float32], v values, operations []operation) (all []float32) {
	t.Helper()
	buffers := map[*ops.Node]backend.Buffer[float32]{}
	for _, in := range inputs {
		buffers[in.Node] = in.Buffer
	}
	for _, n := range v.outputs {
		buffers[n] = must(device.Floats(size(n)))
	}
	if err := must(device.Compile(must(allocate(device, buffers, operations)))).Run(); err != nil {
		t.Fatal(err)
	}
	for _, n := range v.outputs {
		result := make([]float32, size(n))
		buffers[n].Read(result)
		all = append(all, result...)
	}
	return all
}

func TestANormalisationTakesTwoPassesEachWay(t *testing.T) {
	const moments, normalise, sums = "ops.MomentsOp", "backend.FusedNormalise", "backend.FusedCentredSums"
	image, channels := []int{8, 6, 6, 5}, []int{5}
	for name, c := range map[string]struct {
		after func(z, other *ops.Node) *ops.Node
		want  []string
	}{
		"ReLU":     {func(z, _ *ops.Node) *ops.Node { return ops.ReLU(z, 0) }, []string{moments, normalise, sums, normalise}},
		"GELU":     {func(z, _ *ops.Node) *ops.Node { return ops.GELU(z) }, []string{moments, normalise, sums, normalise}},
		"residual": {func(z, other *ops.Node) *ops.Node { return ops.ReLU(ops.Add(z, other), 0) }, []string{moments, normalise, sums, normalise}},
		"pooled": {func(z, _ *ops.Node) *ops.Node { return ops.MaxPool(ops.ReLU(z, 0), 2, 2, 2) }, []string{
			moments, normalise, "ops.PoolMax", "ops.PoolIndex", "ops.PoolGather", "ops.PoolScatter", normalise,
		}},
	} {
		inputs, outputs := bind(t, cpu.New[float32](1), [][]int{image, channels, channels, image}, func(x []*ops.Node) []*ops.Node {
			y := c.after(batchNorm(x[0], x[1], x[2]), x[3])
			return append(ops.VJP(y, y, x[:3]...), y)
		})
		v := valuesOf(inputs, outputs)
		if got := passes(v.fuse(must(v.schedule())), ops.Size(image)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// randomNorms returns the gradients of a random network of normalisations, and some of its values.
func randomNorms(seed uint64, x []*ops.Node) (outputs []*ops.Node) {
	source := random.New(seed, "test").At(0)
	y := x[0]
	for range 4 {
		z := batchNorm(y, x[1], x[2])
		switch source.IntN(5) {
		case 0:
			z = ops.Add(z, y)
		case 1:
			z = ops.Add(batchNorm(ops.Tanh(y), x[2], x[1]), z)
		case 2:
			outputs = append(outputs, z)
		}
		y = []*ops.Node{ops.ReLU(z, 0), ops.ReLU(z, 0.25), ops.GELU(z), ops.Tanh(z)}[source.IntN(4)]
		if source.IntN(4) == 0 && y.Shape()[1] > 1 {
			y = ops.MaxPool(y, 2, 2, 2)
		}
	}
	gradients := ops.Grad(ops.Sigmoid(y), x...)
	if seed%3 == 0 {
		gradients = ops.Grad(ops.Tanh(gradients[1]), x...)
	}
	return append(outputs, gradients...)
}

// Which values a program keeps decides what is fused, so fusion must not change them.
func TestNormalisationsHaveTheSameBitsHoweverTheyRun(t *testing.T) {
	for seed := range uint64(testutil.Size(40, 12)) {
		channels := []int{3, 16, 24, 130}[seed%4]
		shapes := [][]int{{2 + 1000/channels*int(seed%5/3), 13, 14, channels}, {channels}, {channels}}
		run := func(isa kernel.ISA, threads int, fused bool) []float32 {
			defer kernel.Use(isa)()
			device := cpu.New[float32](threads)
			defer device.Close()
			inputs, outputs := bind(t, device, shapes, func(x []*ops.Node) []*ops.Node { return randomNorms(seed, x) })
			source := random.New(seed, "values").At(0)
			for _, in := range inputs {
				numbers := make([]float32, in.Buffer.Len())
				for i := range numbers {
					numbers[i] = float32(source.Float64() - 0.3)
				}
				in.Buffer.Write(numbers)
			}
			v := valuesOf(inputs, outputs)
			operations := must(v.schedule())
			if fused {
				operations = v.fuse(operations)
			}
			return results(t, device, inputs, v, operations)
		}
		want := run(kernel.Active(), 1, false)
		for _, isa := range kernel.Supported() {
			if (isa == kernel.Portable) == (kernel.Active() == kernel.Portable) && !slices.Equal(run(isa, 1+int(seed%3), true), want) {
				t.Errorf("seed %d: the fused program on %s differs from its operations one by one", seed, isa)
			}
		}
	}
}

func TestMomentsAreAccurateFarFromZero(t *testing.T) {
	// Each channel is a way for sums of x and x² to lose their digits.
	channels := []func(row int, noise float64) float64{
		func(_ int, noise float64) float64 { return noise },
		func(_ int, noise float64) float64 { return 1e4 + noise },
		func(_ int, noise float64) float64 { return -3 + noise/1e4 },
		func(row int, noise float64) float64 { return 1e3 + float64(row)/100 + noise },
		func(row int, noise float64) float64 { return noise + 1e4*math.Pow(0, float64(row)) }, // the first row is an outlier
		func(int, float64) float64 { return 1234.567 },
	}
	for _, rows := range []int{2, 31, 1000, 70_001} {
		device, source := cpu.New[float32](2), random.New(1, "test").At(0)
		inputs, outputs := bind(t, device, [][]int{{rows, len(channels)}}, func(x []*ops.Node) []*ops.Node {
			mean, variance := ops.Moments(x[0])
			return []*ops.Node{mean, variance}
		})
		var x []float32
		columns := make([][]float64, len(channels))
		for row := range rows {
			for c, draw := range channels {
				x = append(x, float32(draw(row, source.Normal())))
				columns[c] = append(columns[c], float64(x[len(x)-1]))
			}
		}
		inputs[0].Buffer.Write(x)
		v := valuesOf(inputs, outputs)
		got := results(t, device, inputs, v, must(v.schedule()))
		for c, column := range columns {
			mean, variance := stat.PopMeanVariance(column, nil)
			what := fmt.Sprintf("channel %d of %d rows", c, rows)
			testutil.WantNear(t, "the mean of "+what, float64(got[c]), mean, 2e-7*(math.Abs(mean)+math.Sqrt(variance)))
			testutil.WantNear(t, "the variance of "+what, float64(got[len(channels)+c]), variance, 2e-6*variance+1e-15)
		}
		device.Close()
	}
}
