package classical_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func drawSource(t *rapid.T) *rand.Rand { return seeded(rapid.Uint64().Draw(t, "seed")) }

func normal(r *rand.Rand, rows, cols int) *mat.Dense {
	return tabulate(rows, cols, func(int, int) float64 { return r.NormFloat64() })
}

func tabulate(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

// signsOf returns the sign of the first column.
func signsOf(m *mat.Dense) *mat.Dense {
	return tabulate(m.RawMatrix().Rows, 1, func(i, _ int) float64 { return math.Copysign(1, m.At(i, 0)) })
}

// same compares matrices, relative to the larger of 1 and the norm of want.
func same(t testutil.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	testutil.WantNear(t, "the error of "+what, difference.Norm(2)/max(1, mat.Norm(want, 2)), 0, tolerance)
}
