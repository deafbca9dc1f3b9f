package flatness_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func diagonal(entries ...float64) measures.Operator {
	return func(_ context.Context, dst, x []float32) error {
		for i, d := range entries {
			dst[i] = float32(d * float64(x[i]))
		}
		return nil
	}
}

func dense(m mat.Matrix) measures.Operator {
	return func(_ context.Context, dst, x []float32) error {
		for i := range dst {
			sum := 0.0
			for j := range x {
				sum += m.At(i, j) * float64(x[j])
			}
			dst[i] = float32(sum)
		}
		return nil
	}
}

func symmetric(size int, random *rand.Rand) *mat.SymDense {
	m := mat.NewSymDense(size, nil)
	for i := range size {
		for j := range i + 1 {
			m.SetSym(i, j, random.NormFloat64())
		}
	}
	return m
}

func TestTopIsTheLargestAndNotTheLargestInSize(t *testing.T) {
	for _, entries := range [][]float64{
		{3, -5}, {2, -2}, {-1, -4}, {0, -1, -2}, {0, 0}, {7}, {1e-20, -3e-20}, {1e20, 2e20},
		append(slices.Repeat([]float64{1}, 20_000), 1.1), // the first residual is within the tolerance
	} {
		for seed := range 20 {
			top, residual, err := flatness.TopEigenvalue(t.Context(), diagonal(entries...), len(entries), 1e-3, seeded(seed))
			size := max(slices.Max(entries), -slices.Min(entries))
			if err != nil || !testutil.Near(top, slices.Max(entries), 1e-6*size) || !(residual <= 2e-3*size) {
				t.Fatalf("%.3v: %v ± %v, %v", entries[:min(len(entries), 3)], top, residual, err)
			}
		}
	}
}

func TestTopLiesWithinItsResidual(t *testing.T) {
	for seed := range 100 {
		random := seeded(seed)
		m := symmetric(1+random.IntN(60), random)
		var eigen mat.EigenSym
		eigen.Factorize(m, false)
		top, residual, err := flatness.TopEigenvalue(t.Context(), dense(m), m.SymmetricDim(), 1e-4, random)
		if want := slices.Max(eigen.Values(nil)); err != nil || !testutil.Near(top, want, residual) {
			t.Errorf("seed %d: %v ± %v, %v; want %v", seed, top, residual, err, want)
		}
	}
}

func TestTraceErrorsAreOfTheRightSize(t *testing.T) {
	m := symmetric(20, seeded(0))
	scores := make([]float64, 400)
	for i := range scores {
		trace, stdErr, err := flatness.Trace(t.Context(), dense(m), 20, 50, seeded(i))
		if err != nil {
			t.Fatal(err)
		}
		scores[i] = (trace - m.Trace()) / stdErr
	}
	near(t, "the mean score", number(stat.Mean(scores, nil)), 0, 0.2)
	near(t, "the scores' deviation", number(stat.StdDev(scores, nil)), 1, 0.15)
}

func TestDensityOfFewEigenvaluesIsExact(t *testing.T) {
	got := must(flatness.Density(t.Context(), diagonal(-1, 0, 0, 0, 0, 2, 2, 0), 8, 6, 3, seeded(0)))
	if len(got.Points) != 3 {
		t.Fatalf("got %v", got)
	}
	for i, want := range [][2]float64{{-1, 1. / 8}, {0, 5. / 8}, {2, 2. / 8}} {
		near(t, "a point", number(got.Points[i]), want[0], 1e-6)
		near(t, "its share", number(got.Shares[i]), want[1], 1e-6)
	}
}

func TestOperatorsWithoutAnAnswer(t *testing.T) {
	if _, _, err := flatness.TopEigenvalue(t.Context(), diagonal(1, math.Inf(1)), 2, 1e-3, seeded(0)); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("an overflow gives %v", err)
	}
	_, _, top := flatness.TopEigenvalue(t.Context(), diagonal(), 0, 1e-3, seeded(0))
	_, _, trace := flatness.Trace(t.Context(), diagonal(1), 1, 1, seeded(0))
	_, density := flatness.Density(t.Context(), diagonal(1), 1, 0, 1, seeded(0))
	if top == nil || trace == nil || density == nil {
		t.Errorf("bad sizes give %v, %v and %v", top, trace, density)
	}
}
