package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

// onEachISA runs a test on every instruction set that this processor has.
func onEachISA(t *testing.T, test func(t *testing.T)) {
	for _, isa := range Supported() {
		t.Run(string(isa), func(t *testing.T) {
			defer Use(isa)()
			test(t)
		})
	}
}

func normals[T Float](source *random.Source, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(float32(source.Normal()))
	}
	return x
}

func widened[T Float](x []T) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

func near(got, want, tolerance float64) bool {
	return got == want || testutil.Near(got, want, tolerance) || (math.IsNaN(got) && math.IsNaN(want))
}

func TestTranspose(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "test").At(0)
		for rows := 1; rows < 27; rows++ {
			for cols := 1; cols < 15; cols++ {
				src := RowMajor(normals[float32](&source, rows*(cols+1)), rows, cols+1).Slice(0, rows, 0, cols)
				got := RowMajor(normals[float32](&source, cols*(rows+2)), cols, rows+2).Slice(0, cols, 0, rows)
				want := got
				want.Data = slices.Clone(got.Data)
				Transpose(got, src)
				copyPlain(want, src.T())
				if !slices.Equal(got.Data, want.Data) {
					t.Fatalf("%d×%d differs", rows, cols)
				}
			}
		}
	})
}

func TestPixels(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		const centre, spread = float32(33.3), float32(78.6)
		for _, n := range []int{0, 7, 8, 9, 259} {
			src, got, want := make([]uint8, n), make([]float32, n+1), make([]float32, n+1)
			for i := range src {
				src[i] = uint8(255 - i)
				want[i] = (float32(src[i]) - centre) / spread
			}
			if Pixels(got, src, centre, spread); !slices.Equal(got, want) {
				t.Errorf("%d pixels differ", n)
			}
		}
	})
}

func TestSums(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "test").At(0)
		for _, n := range []int{0, 1, 7, 8, 15, 16, 17, 255, 256, 257, 1001} {
			a := normals[float32](&source, n)
			var b [4][]float32
			var squares float64
			var got, want [4]float64
			for i := range b {
				b[i] = normals[float32](&source, n)
				for j, x := range widened(a) {
					want[i] += math.Abs(x - float64(b[i][j]))
					squares += x * x / 4
				}
			}
			if sum := SumSquares(a); !near(sum, squares, 1e-12*squares) {
				t.Errorf("n = %d: Σx² = %v, want %v", n, sum, squares)
			}
			AbsDistances(&got, a, &b)
			for i := range got {
				if !near(got[i], want[i], 1e-6*want[i]) {
					t.Errorf("n = %d: distance %d = %v, want %v", n, i, got[i], want[i])
				}
			}
		}
	})
}
