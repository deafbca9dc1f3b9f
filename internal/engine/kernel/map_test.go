package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

// checkMap compares a block in float32 with the plain twin in float64, gaps included.
func checkMap(t *testing.T, f Func, b Block[float32], absolute, relative float64) {
	t.Helper()
	twin := Block[float64]{Rows: b.Rows, Cols: b.Cols, K: [8]float64(widened(b.K[:]))}
	for i, x := range b.X {
		twin.X[i] = Operand[float64]{widened(x.Data), x.Stride}
	}
	Map(f, &b)
	Map(f, &twin)
	for i, x := range b.X {
		for j, got := range widened(x.Data) {
			want := twin.X[i].Data[j]
			if got != float64(float32(want)) && !near(got, want, absolute+relative*math.Abs(want)) {
				t.Fatalf("%v on %d×%d: x%d[%d] = %v, want %v", f, b.Rows, b.Cols, i, j, got, want)
			}
		}
	}
}

func TestMapsAgreeWithTheirTwins(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "test").At(0)
		for f := range funcCount {
			for cols := 1; cols <= 35; cols++ {
				b := Block[float32]{Rows: 1 + cols%3, Cols: cols, K: [8]float32{0.25, 0.5, 0.125, 0.9, 0.1, 0.01, 0.7, 1.3}}
				for i := range b.X {
					b.X[i] = Operand[float32]{normals[float32](&source, b.Rows*(cols+i+1)), cols + i}
				}
				for i := range b.X[3].Data { // a mean square is not negative
					b.X[3].Data[i] *= b.X[3].Data[i]
				}
				if f == Mark || f == Route || f == Gate { // make ties, and zeros
					for _, x := range b.X[1:3] {
						for i := range x.Data {
							x.Data[i] = float32(source.IntN(3)-1) / 4
						}
					}
				}
				checkMap(t, f, b, 1e-6, 1e-6)
			}
		}
	})
}

func TestCurvesOverTheirWholeRange(t *testing.T) {
	x := []float32{0, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))}
	for size := float32(1e-20); size < 1e20; size *= 1.01 {
		x = append(x, size, -size)
	}
	onEachISA(t, func(t *testing.T) {
		for f, absolute := range map[Func]float64{Exp: 1e-44, Sigmoid: 1e-38, Tanh: 0, NormalCDF: 2e-7, GELU: 4e-7} {
			b := Block[float32]{Rows: 1, Cols: len(x), X: [4]Operand[float32]{{Data: make([]float32, len(x))}, {Data: x}}}
			checkMap(t, f, b, absolute, 4e-7)
		}
		ones := slices.Repeat([]float32{1}, len(x))
		checkMap(t, GELUGrad, Block[float32]{Rows: 1, Cols: len(x), X: [4]Operand[float32]{{Data: slices.Clone(ones)}, {Data: ones}, {Data: x}}}, 4e-7, 0)
	})
}

func TestMaxAndGateLetNaNThrough(t *testing.T) {
	nan := float32(math.NaN())
	onEachISA(t, func(t *testing.T) {
		for _, f := range []Func{Max, Gate} {
			x := [4]Operand[float32]{{Data: make([]float32, 3)}, {Data: []float32{nan, 1, nan}}, {Data: []float32{1, nan, nan}}}
			checkMap(t, f, Block[float32]{Rows: 1, Cols: 3, X: x}, 0, 0)
		}
	})
}

func TestEveryFuncHasANameAndATwin(t *testing.T) {
	names := map[string]bool{}
	for _, f := range Funcs() {
		if funcs[f].name == "" || names[f.String()] {
			t.Errorf("%v has no name of its own", f)
		}
		names[f.String()] = true
		if err := f.Check(f.Operands()); err != nil {
			t.Error(err)
		}
		if err := f.Check(f.Operands() + 1); err == nil || !strings.Contains(err.Error(), f.String()) {
			t.Errorf("%v with an operand too many gives the error %v", f, err)
		}
	}
	if err := funcCount.Check(2); err == nil || !strings.Contains(err.Error(), funcCount.String()) {
		t.Errorf("an unknown function gives the error %v", err)
	}
}

func TestMapsHaveTheSameBitsInEveryAssembly(t *testing.T) {
	for _, f := range Funcs() {
		var first []float32
		for _, isa := range Supported()[1:] {
			source := random.New(1, "test").At(0)
			b := Block[float32]{Rows: 1, Cols: 999, K: [8]float32{0.25, 0.5, 0.125, 0.9, 0.1, 0.01, 0.7, 1.3}}
			for i := range b.X {
				b.X[i].Data = normals[float32](&source, b.Cols)
			}
			restore := Use(isa)
			Map(f, &b)
			restore()
			if first == nil {
				first = b.X[0].Data
			}
			if !slices.EqualFunc(b.X[0].Data, first, func(x, y float32) bool { return near(float64(x), float64(y), 0) }) {
				t.Errorf("%v differs on %s", f, isa)
			}
		}
	}
}
