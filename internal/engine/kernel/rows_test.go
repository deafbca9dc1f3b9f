package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

// rowResults returns what each method of Rows makes of x and g, taking so many rows at a time.
func rowResults[T Float](x, g []T, height, cols int) []T {
	n, r := len(x), NewRows[T](height, cols)
	out := make([]T, 4*n)
	for i := 0; i < n; i += height * cols {
		j := min(n, i+height*cols)
		r.Softmax(out[i:j], x[i:j], 0.7)
		r.SoftmaxGrad(out[n:][i:j], g[i:j], out[i:j], 0.7)
		r.Standardise(out[2*n:][i:j], x[i:j], 0.01)
		r.StandardiseGrad(out[3*n:][i:j], g[i:j], x[i:j], 0.01)
	}
	return out
}

func TestRowsAgreeWithTheirTwinAndDoNotDependOnTheirNeighbours(t *testing.T) {
	source := random.New(0, "rows").At(0)
	for cols := 1; cols <= 70; cols++ {
		x, g := make([]float32, 5*cols), make([]float32, 5*cols)
		for i := range x {
			x[i], g[i] = float32(3*source.Normal()), float32(source.Normal())
		}
		wideX, _ := Widen(nil, x)
		wideG, _ := Widen(nil, g)
		want, bits := rowResults(wideX, wideG, 5, cols), map[ISA][]float32{}
		for _, isa := range Supported() {
			restore := Use(isa)
			got, alone := rowResults(x, g, 3, cols), rowResults(x, g, 1, cols)
			restore()
			for i := range got {
				if !(math.Abs(float64(got[i])-want[i]) <= 1e-5) || got[i] != alone[i] {
					t.Fatalf("%s, %d columns: element %d is %v, and alone %v; want %v", isa, cols, i, got[i], alone[i], want[i])
				}
			}
			bits[isa] = got
		}
		if bits[AVX512] != nil && !slices.Equal(bits[AVX512], bits[AVX2]) {
			t.Errorf("%d columns: AVX2 and AVX-512 differ", cols)
		}
	}
}
