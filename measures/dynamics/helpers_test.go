package dynamics

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/testutil"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func fails(t testutil.T, err, kind error, why string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), why) {
		t.Errorf("the error is %v, want %q as %v", err, why, kind)
	}
}

func atMost(t testutil.T, what string, got, limit float64) {
	t.Helper()
	if !(got <= limit+1e-11*math.Abs(limit)) {
		t.Errorf("%s is %v, above %v", what, got, limit)
	}
}

// brackets checks that an interval holds a norm, and is as narrow as promised.
func brackets(t testutil.T, got Interval, want float64) {
	t.Helper()
	atMost(t, "the lower end", got.Low, want)
	atMost(t, "the norm", want, got.High)
	testutil.WantNearRelative(t, "the upper end", got.High, got.Low, 1.001e-7)
}

func source(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func gaussian(r *rand.Rand, rows, cols int, deviation float64) *mat.Dense {
	values := make([]float64, rows*cols)
	for i := range values {
		values[i] = deviation * r.NormFloat64()
	}
	return mat.NewDense(rows, cols, values)
}

func scalar(x float64) *mat.Dense { return mat.NewDense(1, 1, []float64{x}) }

func complexOf(re, im *mat.Dense) *mat.CDense {
	rows, cols := re.Dims()
	m := mat.NewCDense(rows, cols, nil)
	for i := range rows * cols {
		m.Set(i/cols, i%cols, complex(re.At(i/cols, i%cols), im.At(i/cols, i%cols)))
	}
	return m
}

// single returns a diagonal system of one input and one output.
func single(poles []complex128, residues ...complex128) DiagonalSystem {
	ones := make([]complex128, len(poles))
	for i := range ones {
		ones[i] = 1
	}
	return DiagonalSystem{A: poles, B: mat.NewCDense(len(poles), 1, residues), C: mat.NewCDense(1, len(poles), ones)}
}
