//go:build !windows

package gpu_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/doctor"
	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia/nvidiatest"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

func TestKernelsCompileWithNVRTC(t *testing.T) {
	for _, toolkit := range nvidiatest.Toolkits(t) {
		t.Setenv(nvidia.PathVariable, toolkit.Root)
		compiler := must(nvidia.LoadNVRTC(nvidia.Majors()...))
		for _, capability := range []nvidia.Version{{Major: 7, Minor: 5}, {Major: 8}, {Major: 9}} {
			image, warnings, err := compiler.Compile(gpu.Source(), capability)
			if err != nil || warnings != "" {
				t.Fatalf("NVRTC %v for %v: %v\n%s", compiler.Version, capability, err, warnings)
			}
			for _, name := range gpu.KernelNames() {
				if !bytes.Contains(image, []byte(".text."+name+"\x00")) {
					t.Errorf("NVRTC %v made no machine code of %s for %v", compiler.Version, name, capability)
				}
			}
		}
	}
}

func TestDoctorFindsEveryOpToAgree(t *testing.T) {
	if useGPU(t); !onRealGPU {
		useStandIn(t, map[string]int64{"devices": 1})
	}
	report, err := doctor.Examine(t.Context(), 2)
	if err != nil || len(report.GPUs) == 0 || len(report.GPUs[0].Checks) < 40 {
		t.Fatalf("%v, in %+v", err, report)
	}
}

// Doctor's shapes are regular. These have strides, ragged edges, overlaps, few
// channels, and scratch for only some of the images.
func TestAnyGeometryAgreesWithTheTapeMachine(t *testing.T) {
	useGPU(t)
	gpu.SmallScratch(t, 4000)
	device, source := open(t), random.New(0, "geometry").At(0)
	from := func(low, high int) int { return low + source.IntN(high-low+1) }
	for trial := range 60 {
		var g ops.Geometry
		pool := ops.Pooling{Geometry: ops.Square(1, 1, 0), Ceil: trial%2 == 0, SkipPad: trial%3 == 0}
		for axis := range 2 {
			g.Size[axis], g.Stride[axis], g.Dilation[axis], g.Before[axis], g.After[axis] = from(1, 3), from(1, 3), from(1, 2), from(0, 2), from(0, 2)
			size := from(1, 2)
			pool.Size[axis], pool.Stride[axis], pool.Before[axis], pool.After[axis] = size, from(1, 3), from(0, size-1), from(0, size-1)
		}
		groups, channels, filters := max(1, from(0, 3)), from(1, 4)*from(1, 2), from(1, 5)
		shapes := [][]int{{from(1, 6), from(8, 13), from(8, 13), groups * channels}, {g.Size[0], g.Size[1], channels, groups * filters}, {groups * filters}}
		graph, inputs := gorgonia.NewGraph(), []*ops.Node{}
		for i, shape := range shapes {
			inputs = append(inputs, gorgonia.NewTensor(graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(fmt.Sprint(i))))
		}
		var y *ops.Node
		plantest.Must(t, ops.Build(func() error {
			maps := ops.ReLU(ops.ConvolveGroups(inputs[0], inputs[1], inputs[2], g, groups), 0)
			y = ops.Concat(3, pool.Max(maps), pool.Mean(maps))
			return nil
		}))
		d := plantest.Differentiate(t, y, inputs)
		inputs = append(inputs, d.Weights...)
		outputs, values := slices.Concat([]*ops.Node{y}, d.First, d.Second), plantest.Draw(inputs, -1, 1)
		run := plantest.CompileOn[float32](t, device, inputs, outputs)
		run(plantest.Draw(inputs, 0.5, 1)) // leaves the buffers dirty
		what := fmt.Sprintf("%v, %+v, pooled by %+v", shapes, g, pool)
		onCPU := plantest.Compile[float32](t, 2, inputs, outputs)(values)
		want := plantest.OnTape[float32](t, inputs, outputs, values)
		plantest.Agree(t, what, run(values), want, 2e-5)
		plantest.Agree(t, what+", on the CPU", onCPU, want, 2e-5)
	}
}

func runOp(device network.Device, op any, size int, inputs ...[]float32) []float32 {
	in := backend.Apply(op, must(device.Floats(size)))
	for i, values := range inputs {
		in.In = append(in.In, must(device.Floats(len(values))))
		in.In[i].Write(values)
	}
	if err := must(device.Compile([]network.Instruction{in})).Run(); err != nil {
		panic(err)
	}
	return network.Fetch(in.Out[0])
}

// Whatever function an op is given, each back end computes it as the other does, or names it in an error.
func TestNoBackEndGuessesAtWhatItDoesNotKnow(t *testing.T) {
	useGPU(t)
	device, host := open(t), cpu.New[float32](1)
	run := func(device network.Device, op any, inputs int) ([]float32, error) {
		in := backend.Apply(op, must(device.Floats(8)))
		in.Out[0].Write([]float32{8, 7, 6, 5, 4, 3, 2, 1})
		for i := range inputs {
			in.In = append(in.In, must(device.Floats(8)))
			in.In[i].Write([]float32{0.5, 1, 0.25, 0.75, 0.125, 2, 3, float32(1 + i)})
		}
		program, err := device.Compile([]network.Instruction{in})
		if err == nil {
			err = program.Run()
		}
		return network.Fetch(in.Out[0]), err
	}
	type strange struct{}
	for _, d := range []network.Device{device, host} {
		_, err := run(d, strange{}, 1)
		says(t, err, "no kernel", "strange")
	}

	all, agreed := kernel.Funcs(), 0
	for _, f := range append(all, kernel.Func(len(all))) {
		updateInputs := 4
		if int(f) < len(all) {
			updateInputs = f.Operands() // the coefficients in place of the weights
		}
		for _, c := range []struct {
			op     any
			inputs int
		}{{ops.Unary{Func: f, K: [2]float64{-1.5, 0.25}}, 1}, {ops.Binary{Func: f}, 2}, {backend.Update{Rule: f}, updateInputs}} {
			got, err := run(device, c.op, c.inputs)
			want, hostErr := run(host, c.op, c.inputs)
			if hostErr != nil {
				says(t, hostErr, "no kernel", f.String())
			}
			if err != nil || hostErr != nil {
				says(t, err, "no kernel", f.String())
				continue
			}
			agreed++
			if fmt.Sprintf("%.4g", got) != fmt.Sprintf("%.4g", want) {
				t.Errorf("%+v gives %v, and on the CPU %v", c.op, got, want)
			}
		}
	}
	if agreed < 20 {
		t.Errorf("only %d functions ran on both", agreed)
	}
}

// Divergence is noticed only if no op turns NaN into a number.
func TestWhatIsNotFiniteComesOutAsOnTheCPU(t *testing.T) {
	useGPU(t)
	device, host := open(t), cpu.New[float32](1)
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	x, ones := []float32{nan, 1, 1, nan, inf, 1, -inf, 1, 3e38, 3e38, 0, 0}, slices.Repeat([]float32{1}, 12)
	pairs := ops.Window{N: 6, H: 1, W: 2, C: 1, KH: 1, KW: 2, SH: 2, SW: 2, DH: 1, DW: 1, OH: 1, OW: 1}
	for _, c := range []struct {
		op   any
		size int
		in   [][]float32
	}{
		{ops.ReLUOp{}, 12, [][]float32{x}}, {ops.LogSoftmaxOp{Cols: 2}, 12, [][]float32{x}},
		{ops.PoolMax{Window: pairs}, 6, [][]float32{x}}, {backend.Mistakes{}, 6, [][]float32{x, ones}},
		{backend.FusedMatMul{MatMulOp: ops.MatMulOp{M: 6, N: 1, K: 2}, ReLU: true}, 6, [][]float32{x, ones[:2]}},
		{backend.ClipFactor{Norm: 1}, 1, [][]float32{x}}, {backend.ClipFactor{Norm: 1e30}, 1, [][]float32{slices.Repeat([]float32{1e30}, 400)}},
	} {
		got, want := runOp(device, c.op, c.size, c.in...), runOp(host, c.op, c.size, c.in...)
		if fmt.Sprintf("%.4g", got) != fmt.Sprintf("%.4g", want) {
			t.Errorf("%T gives %v, and on the CPU %v", c.op, got, want)
		}
	}
}

func TestCopiesOfAnySizeArriveInOrder(t *testing.T) {
	useGPU(t)
	device := open(t)
	want := make([]float32, 2_500_003) // over twice the staging
	buffer, other := must(device.Floats(len(want))), must(device.Floats(len(want)))
	if !slices.Equal(network.Fetch(buffer), want) {
		t.Fatal("a new buffer is not zeros")
	}
	for i := range want {
		want[i] = float32(i)
	}
	buffer.Write(want)
	for i := range 3000 { // with no wait between, these go round the staging
		piece := want[i*700:][:900]
		piece[0], piece[899] = -1, float32(-i)
		buffer.Slice(i*700, len(want)).Write(piece)
	}
	other.Copy(buffer)
	if !slices.Equal(network.Fetch(other), want) {
		t.Error("what was read is not what was written")
	}
}
