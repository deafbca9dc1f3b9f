package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

// thirdProduct runs a product three times, so that the last may use lists that were kept.
func thirdProduct(t *testing.T, threads int, op backend.FusedMatMul, in ...backend.Buffer[float32]) (out buffer[float32], divided bool) {
	device := New[float32](threads)
	defer device.Close()
	out = make(buffer[float32], op.M*op.N)
	program, err := device.Compile([]backend.Instruction[float32]{backend.Apply(op, backend.Buffer[float32](out), in...)})
	for i := 0; i < 3 && err == nil; i++ {
		err = program.Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out, device.worthDividingSums(op.MatMulOp)
}

func TestHowAProductIsDividedChangesNoBit(t *testing.T) {
	source, divided := random.New(1, "test").At(0), 0
	draw := func(n int, background float32, fraction float64) buffer[float32] {
		x := make(buffer[float32], n)
		for i := range x {
			if x[i] = background; i > 0 && source.Float64() < fraction {
				x[i] = float32(2*source.Float64() - 1)
			}
		}
		return x
	}
	for trial := range 24 {
		op := backend.FusedMatMul{ReLU: source.IntN(2) == 0, Version: new(int), MatMulOp: ops.MatMulOp{
			M: 20 + source.IntN(130), N: 10 + source.IntN(130), K: 200 + source.IntN(900),
			TransA: source.IntN(2) == 0, TransB: source.IntN(2) == 0,
		}}
		x := draw(op.M*op.K, []float32{0, 0, -0.4}[trial%3], []float64{1, 0.3, 0.2}[trial%3]) // dense, sparse, or images
		w, bias := draw(op.K*op.N, 1, 1), draw(op.N, 1, 1)
		want, _ := thirdProduct(t, 1, op, x, w, bias)
		a, b := ops.Factors[float32](op.MatMulOp, x, w)
		for range 20 {
			i, j := source.IntN(op.M), source.IntN(op.N)
			sum := float64(bias[j])
			for k := range op.K {
				sum += float64(a.Data[i*a.RowStride+k*a.ColStride]) * float64(b.Data[k*b.RowStride+j*b.ColStride])
			}
			if op.ReLU {
				sum = max(sum, 0)
			}
			if got := float64(want[i*op.N+j]); !testutil.Near(got, sum, 1e-4) {
				t.Fatalf("%+v: element %d, %d is %v, want %v", op, i, j, got, sum)
			}
		}
		for _, threads := range []int{2, 3, 5} {
			got, byBlocks := thirdProduct(t, threads, op, x, w, bias)
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
				t.Errorf("%+v: %d threads give other bits than one", op, threads)
			}
			if byBlocks {
				divided++
			}
		}
	}
	if divided < 20 {
		t.Errorf("only %d products were divided by blocks", divided)
	}
}
