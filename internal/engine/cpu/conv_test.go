package cpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
)

func filtersOf(n, h, w, c, f, size, stride, pad int) ops.Filters {
	return ops.Filters{F: f, Groups: 1, Window: ops.Square(size, stride, pad).Over(n, h, w, c)}
}

// A convCase holds random operands of a convolution.
type convCase struct {
	ops.Filters
	x, w, y, bias []float32
}

func newConvCase(source *random.Source, f ops.Filters) convCase {
	normals := func(n int) []float32 {
		x := kernel.Aligned[float32](n)
		for i := range x {
			x[i] = float32(source.Normal())
		}
		return x
	}
	return convCase{f, normals(f.N * f.H * f.W * f.C), normals(f.Depth() * f.F), normals(f.N * f.OH * f.OW * f.F), normals(f.F)}
}

var convProducts = []string{"forward", "with bias and ReLU", "input's gradient", "filters' gradient", "sparse input's gradient", "sparse filters' gradient"}

// instructions returns the case's convProducts, with outputs that are all NaN.
func (c convCase) instructions() []backend.Instruction[float32] {
	apply := func(op any, like []float32, in ...[]float32) backend.Instruction[float32] {
		out := kernel.Aligned[float32](len(like))
		for i := range out {
			out[i] = float32(math.NaN())
		}
		instruction := backend.Apply[float32](op, buffer[float32](out))
		for _, x := range in {
			instruction.In = append(instruction.In, buffer[float32](x))
		}
		return instruction
	}
	return []backend.Instruction[float32]{
		apply(ops.Conv{Filters: c.Filters}, c.y, c.x, c.w), apply(backend.ConvReLU{Filters: c.Filters}, c.y, c.x, c.w, c.bias),
		apply(ops.ConvGradInput{Filters: c.Filters}, c.x, c.y, c.w), apply(ops.ConvGradWeight{Filters: c.Filters}, c.w, c.x, c.y),
		apply(backend.SparseConvGradInput{Filters: c.Filters}, c.x, c.y, c.w), apply(backend.SparseConvGradWeight{Filters: c.Filters}, c.w, c.x, c.y),
	}
}

// run computes the convProducts twice, so that the second time finds the workspaces used.
func (c convCase) run(t *testing.T, threads int) (results [][]float32) {
	b := New[float32](threads)
	defer b.Close()
	code := c.instructions()
	program, err := b.Compile(slices.Concat(code, code))
	if err != nil {
		t.Fatal(err)
	}
	if err := program.Run(); err != nil {
		t.Fatal(err)
	}
	for _, instruction := range code {
		results = append(results, instruction.Out[0].(buffer[float32]))
	}
	return results
}

// bySums computes the convProducts from their definition.
func (c convCase) bySums() [][]float64 {
	y, dx, dw := make([]float64, len(c.y)), make([]float64, len(c.x)), make([]float64, len(c.w))
	for out := range c.N * c.OH * c.OW {
		for tap := range c.Taps() {
			row, col := out/c.OW%c.OH*c.SH+tap/c.KW*c.DH-c.Top, out%c.OW*c.SW+tap%c.KW*c.DW-c.Left
			for channel := 0; channel < c.C && row >= 0 && row < c.H && col >= 0 && col < c.W; channel++ {
				i := ((out/(c.OH*c.OW)*c.H+row)*c.W+col)*c.C + channel
				group := channel / c.GroupChannels()
				for f := group * c.GroupFilters(); f < (group+1)*c.GroupFilters(); f++ {
					j, k := (tap*c.GroupChannels()+channel%c.GroupChannels())*c.F+f, out*c.F+f
					y[k] += float64(c.x[i]) * float64(c.w[j])
					dx[i] += float64(c.y[k]) * float64(c.w[j])
					dw[j] += float64(c.x[i]) * float64(c.y[k])
				}
			}
		}
	}
	rectified := make([]float64, len(y))
	for k := range y {
		rectified[k] = max(0, y[k]+float64(c.bias[k%c.F]))
	}
	return [][]float64{y, rectified, dx, dw, dx, dw}
}

func relativeError(got []float32, want []float64) float64 {
	var errors, squares float64
	for i, x := range want {
		errors += (float64(got[i]) - x) * (float64(got[i]) - x)
		squares += x * x
	}
	return math.Sqrt(errors / squares)
}

func convCases() (cases []convCase) {
	source := random.New(1, "convolutions").At(0)
	between := func(low, high int) int { return low + source.IntN(high-low+1) }
	for _, f := range []ops.Filters{
		filtersOf(3, 32, 32, 16, 16, 3, 1, 1), filtersOf(5, 15, 15, 24, 48, 3, 1, 1), filtersOf(70, 3, 3, 80, 72, 3, 1, 1),
		filtersOf(1, 2, 3, 16, 17, 3, 1, 1), filtersOf(9, 32, 32, 3, 16, 3, 1, 1), filtersOf(6, 16, 16, 16, 32, 3, 2, 1),
		filtersOf(3, 12, 14, 20, 70, 5, 1, 2),
	} {
		cases = append(cases, newConvCase(&source, f))
	}
	for range 20 {
		cases = append(cases,
			newConvCase(&source, filtersOf(between(1, 6), between(3, 14), between(3, 14), between(16, 50), between(16, 50), 3, 1, between(0, 2))),
			newConvCase(&source, filtersOf(between(1, 20), between(5, 14), between(5, 14), between(1, 20), between(1, 40), between(1, 5), between(1, 3), between(0, 3))))
	}
	for i := range 48 {
		var g ops.Geometry
		for axis := range 2 {
			g.Size[axis], g.Stride[axis], g.Dilation[axis] = between(1, 3), between(1, 2), between(1, 2)
			g.Before[axis], g.After[axis] = between(0, 2), between(0, 2)
		}
		groups, channels, filters := between(1, 4), between(1, 20), between(1, 20)
		switch i % 4 {
		case 0: // depthwise
			groups, channels, filters = between(2, 70), 1, 1
		case 1: // all but for Winograd's algorithm and the sparse forms
			g.Size, g.Stride, groups, channels, filters = [2]int{3, 3}, [2]int{1, 1}, between(1, 2), 16, 16
		case 2:
			g, groups, channels, filters = ops.Square(3, 1, 1), 1, 16, 16
			*[]*int{&g.Before[0], &g.Before[1], &g.After[0], &g.After[1], &g.Stride[1], &groups}[i/4%6] = 2
		}
		window := g.Over(between(1, 9), between(5, 12), between(5, 12), groups*channels)
		cases = append(cases, newConvCase(&source, ops.Filters{Window: window, F: groups * filters, Groups: groups}))
	}
	return cases
}

func TestConvolutionsAgreeWithTheirSums(t *testing.T) {
	for _, c := range convCases() {
		want := c.bySums()
		for _, isa := range kernel.Supported() {
			restore := kernel.Use(isa)
			for i, got := range c.run(t, 2) {
				if e := relativeError(got, want[i]); !(e < 2e-6) {
					t.Errorf("%s, %+v, %s: the relative error is %.2g", isa, c.Filters, convProducts[i], e)
				}
			}
			restore()
		}
	}
}

func TestConvolutionBitsDoNotDependOnThreadsOrTheVectorWidth(t *testing.T) {
	for _, c := range convCases() {
		want := c.run(t, 1)
		for i, isa := range kernel.Supported() {
			if isa == kernel.Portable && kernel.Active() != isa || isa != kernel.Portable && kernel.Active() == kernel.Portable {
				continue
			}
			restore := kernel.Use(isa)
			for j, got := range c.run(t, 3+2*i) {
				if !slices.Equal(got, want[j]) {
					t.Errorf("%s, %+v, %s: the bits differ", isa, c.Filters, convProducts[j])
				}
			}
			restore()
		}
	}
}

func TestAnImageIsConvolvedAlikeInAnyBatch(t *testing.T) {
	for _, c := range convCases() {
		last := c
		last.N, last.x, last.y = 1, slices.Clone(c.x[len(c.x)-len(c.x)/c.N:]), c.y[len(c.y)-len(c.y)/c.N:]
		want := last.run(t, 1)
		for i := range len(c.x) - len(last.x) {
			c.x[i] = float32(math.NaN())
		}
		for i, got := range c.run(t, 2)[:3] {
			if !slices.Equal(got[len(got)-len(want[i]):], want[i]) {
				t.Errorf("%+v, %s: the last image depends on the others", c.Filters, convProducts[i])
			}
		}
	}
}

// BenchmarkConv times the layers of ResNet-20 and of the fast CIFAR networks, on one thread. It counts
// the arithmetic of the direct sum.
func BenchmarkConv(b *testing.B) {
	source := random.New(1, "convolutions").At(0)
	depthwise := func(side, channels, stride int) ops.Filters {
		return ops.Filters{Window: ops.Square(3, stride, 1).Over(128, side, side, channels), F: channels, Groups: channels}
	}
	for _, f := range []ops.Filters{
		depthwise(32, 32, 1), depthwise(32, 96, 2), depthwise(16, 144, 1), depthwise(4, 576, 1),
		filtersOf(128, 32, 32, 16, 16, 3, 1, 1), filtersOf(128, 16, 16, 32, 32, 3, 1, 1), filtersOf(128, 8, 8, 64, 64, 3, 1, 1),
		filtersOf(128, 32, 32, 3, 16, 3, 1, 1), filtersOf(128, 32, 32, 16, 32, 3, 2, 1), filtersOf(128, 16, 16, 32, 64, 3, 2, 1),
		filtersOf(128, 32, 32, 3, 24, 2, 1, 0), filtersOf(128, 31, 31, 24, 24, 3, 1, 1), filtersOf(256, 7, 7, 48, 48, 3, 1, 1),
		filtersOf(64, 16, 16, 32, 64, 3, 1, 1), filtersOf(64, 15, 15, 64, 256, 3, 1, 1), filtersOf(256, 7, 7, 256, 256, 3, 1, 1),
	} {
		b.Run(fmt.Sprintf("%d→%d at %d by %d in %d", f.C, f.F, f.H, f.SH, f.Groups), func(b *testing.B) {
			device := New[float32](1)
			defer device.Close()
			for i, instruction := range newConvCase(&source, f).instructions()[1:4] {
				var failure error
				run := device.compile(instruction, &failure)
				b.Run(convProducts[1+i], func(b *testing.B) {
					for b.Loop() {
						run()
					}
					b.ReportMetric(2*float64(f.N*f.OH*f.OW*f.Depth()*f.F)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
				})
			}
		})
	}
}
