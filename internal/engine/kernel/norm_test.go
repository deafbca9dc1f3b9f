package kernel

import (
	"math"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

// normBlock draws a block's operands, the same ones for each T. They are multiples of 1/8, so
// that both types agree on which side of a ReLU's kink a number lies. Each has one element to spare.
func normBlock[T Float](cols int, f Activation, addends int) *NormBlock[T] {
	source := random.New(uint64(cols), "test").At(0)
	b := &NormBlock[T]{Rows: 1 + cols%3, Cols: cols, Activation: f, Slope: 0.25}
	for _, operand := range []*[]T{&b.Out, &b.X, &b.G, &b.Addend, &b.Y, &b.Centre, &b.Gain, &b.Shift, &b.AddendGain, &b.Sum, &b.Dot} {
		for range b.Rows*cols + 1 {
			*operand = append(*operand, T(source.IntN(25)-12)/8)
		}
	}
	if addends < 2 {
		b.AddendGain = nil
	}
	if addends < 1 {
		b.Addend = nil
	}
	return b
}

func TestNormKernelsAgreeWithTheirTwins(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		check := func(name string, fast func(*NormBlock[float32]), twin func(*NormBlock[float64]), f Activation, addends int) {
			for cols := 1; cols <= 35; cols++ {
				got, want := normBlock[float32](cols, f, addends), normBlock[float64](cols, f, addends)
				fast(got)
				twin(want)
				for k, pair := range [][2][]float64{{widened(got.Out), want.Out}, {widened(got.Sum), want.Sum}, {widened(got.Dot), want.Dot}} {
					for i, x := range pair[1] {
						if !near(pair[0][i], x, 3e-6*max(1, math.Abs(x))) {
							t.Fatalf("%s, activation %d, %d addends, %d columns: result %d has %v at %d, want %v", name, f, addends, cols, k, pair[0][i], i, x)
						}
					}
				}
			}
		}
		check("Deviations", Deviations, Deviations, NoActivation, 0)
		check("CentredSums", CentredSums, CentredSums, NoActivation, 0)
		for _, f := range []Activation{ReLUActivation, GELUActivation, ReLUByOutput} {
			for addends := range 2 {
				check("CentredSums", CentredSums, CentredSums, f, addends)
			}
		}
		for _, f := range []Activation{NoActivation, ReLUActivation, GELUActivation} {
			for addends := range 3 {
				check("Normalise", Normalise, Normalise, f, addends)
			}
		}
	})
}
