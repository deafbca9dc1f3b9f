package dynamics

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

type discrete interface {
	SpectralRadius() (float64, error)
	H2(context.Context) (float64, error)
	L1(context.Context) (Interval, error)
}

type table [][]float64

func (t table) dense() *mat.Dense { return mat.NewDense(len(t), len(t[0]), slices.Concat(t...)) }

func TestAgreesWithSciPy(t *testing.T) {
	var peer struct {
		Dense, Diagonal []struct {
			A, B, C, D, ImA, ImB, ImC table
			Radius, H2, L1            float64
		}
		Varying []struct {
			A, B, C []table
			H2      float64
		}
	}
	err := json.Unmarshal(must(os.ReadFile("testdata/peer.json")), &peer)
	if err != nil || min(len(peer.Dense), len(peer.Diagonal), len(peer.Varying)) == 0 {
		t.Fatal("a kind of system is missing:", err)
	}
	for _, want := range slices.Concat(peer.Dense, peer.Diagonal) {
		var s discrete = DenseSystem{want.A.dense(), want.B.dense(), want.C.dense(), want.D.dense()}
		if want.ImA != nil {
			poles := complexOf(want.A.dense(), want.ImA.dense()).RawCMatrix().Data
			s = DiagonalSystem{poles, complexOf(want.B.dense(), want.ImB.dense()), complexOf(want.C.dense(), want.ImC.dense()), want.D.dense()}
		}
		testutil.WantNearRelative(t, "the radius", must(s.SpectralRadius()), want.Radius, 1e-13)
		testutil.WantNearRelative(t, "H2", must(s.H2(t.Context())), want.H2, 1e-11)
		brackets(t, must(s.L1(t.Context())), want.L1)
	}
	for _, want := range peer.Varying {
		var s LPVSystem
		for i := range want.A {
			s.A, s.B, s.C = append(s.A, want.A[i].dense()), append(s.B, want.B[i].dense()), append(s.C, want.C[i].dense())
		}
		testutil.WantNearRelative(t, "the weighted H2", must(s.H2(float64(len(s.A)-1))), want.H2, 1e-12)
	}
}

func randomDiagonal(r *rand.Rand, states, inputs, outputs int, inner, outer float64) DiagonalSystem {
	s := DiagonalSystem{
		B: complexOf(gaussian(r, states, inputs, 1), gaussian(r, states, inputs, 1)),
		C: complexOf(gaussian(r, outputs, states, 1), gaussian(r, outputs, states, 1)),
		D: gaussian(r, outputs, inputs, 1),
	}
	for range states {
		s.A = append(s.A, cmplx.Rect(inner+(outer-inner)*r.Float64(), 2*math.Pi*r.Float64()))
	}
	return s
}

// summed returns both norms from the definition of the response.
func summed(s DiagonalSystem, steps int) (h2, l1 float64) {
	outputs, inputs := s.D.Dims()
	sums, powers := make([]float64, outputs), slices.Repeat([]complex128{1}, len(s.A))
	for k := range steps {
		for at := range outputs * inputs {
			i, j, h := at/inputs, at%inputs, 0.0
			if k == 0 {
				h = s.D.At(i, j)
			}
			for state, power := range powers {
				h += real(s.C.At(i, state) * power * s.B.At(state, j))
			}
			h2, sums[i] = h2+h*h, sums[i]+math.Abs(h)
		}
		for state, pole := range s.A {
			powers[state] *= pole
		}
	}
	return math.Sqrt(h2), slices.Max(sums)
}

func TestDiagonalNormsAreThoseOfTheResponse(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, size := source(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 6)
		s := randomDiagonal(r, size.Draw(t, "states"), size.Draw(t, "inputs"), size.Draw(t, "outputs"), 0, 0.9)
		// Zeros split the system into parts.
		zeros := rapid.SampledFrom([]float64{0, 0.3, 0.7}).Draw(t, "zeros")
		for _, values := range [][]complex128{s.A, s.B.RawCMatrix().Data, s.C.RawCMatrix().Data} {
			for i := range values {
				if r.Float64() < zeros {
					values[i] = 0
				}
			}
		}
		h2, l1 := summed(s, 320)
		testutil.WantNearRelative(t, "H2", must(s.H2(context.Background())), h2, 1e-11)
		brackets(t, must(s.L1(context.Background())), l1)
	})
}

func TestAWideSystemIsTakenInBatches(t *testing.T) {
	for _, inputs := range []int{100, 300} {
		s := randomDiagonal(source(1), 3, inputs, 5, 0, 0.6)
		_, l1 := summed(s, 70)
		brackets(t, must(s.L1(t.Context())), l1)
	}
}

func TestStatesThatCancel(t *testing.T) {
	const a, gap = 0.75, 0x1p-24
	// The response is about gap·k·aᵏ⁻¹.
	twins := single([]complex128{a + gap, a}, 1, -1)
	testutil.WantNearRelative(t, "H2", must(twins.H2(t.Context())), gap*math.Sqrt((1+a*a)/((1-a*a)*(1-a*a)*(1-a*a))), 1e-6)
	testutil.WantNearRelative(t, "ℓ1", must(twins.L1(t.Context())).High, gap/(1-a)/(1-a), 1e-6)
	for _, silent := range []DiagonalSystem{single([]complex128{a, a}, 1, -1), single([]complex128{a}, 1i), single([]complex128{a}, 0)} {
		atMost(t, "H2 without a response", must(silent.H2(t.Context())), 1e-14)
		atMost(t, "ℓ1 without a response", must(silent.L1(t.Context())).High, 1e-14)
	}
}

// 1/(z − a)ⁿ has the response C(k − 1, n − 1)·aᵏ⁻ⁿ, which grows for long before it decays.
func TestARepeatedPoleInCompanionForm(t *testing.T) {
	const n, a = 6, 0.875
	s := DenseSystem{A: mat.NewDense(n, n, nil), B: mat.NewDense(n, 1, nil), C: mat.NewDense(1, n, nil)}
	s.B.Set(0, 0, 1)
	s.C.Set(0, n-1, 1)
	for j, coefficient := 0, -1.0; j < n; j++ {
		coefficient *= -a * float64(n-j) / float64(j+1)
		if s.A.Set(0, j, coefficient); j > 0 {
			s.A.Set(j, j-1, 1)
		}
	}
	h2 := 0.0
	for k, h := 0.0, 1.0; k < 1000; k, h = k+1, h*a*(k+n)/(k+1) {
		h2 = math.Hypot(h2, h)
	}
	testutil.WantNearRelative(t, "H2", must(s.H2(t.Context())), h2, 1e-7)
	testutil.WantNearRelative(t, "ℓ1", must(s.L1(t.Context())).High, math.Pow(1-a, -n), 2e-7)
}

func TestDenseNormsIgnoreTheScaleOfStates(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, n := source(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 5).Draw(t, "states")
		s := DenseSystem{A: gaussian(r, n, n, 1), B: gaussian(r, n, 2, 1), C: gaussian(r, 3, n, 1)}
		s.A.Scale(rapid.Float64Range(0.01, 0.8).Draw(t, "radius")/must(s.SpectralRadius()), s.A)
		var h2 float64
		var h mat.Dense
		sums, state := make([]float64, 3), mat.DenseCopyOf(s.B)
		for range 200 {
			h.Mul(s.C, state)
			state.Mul(s.A, state)
			h2 = math.Hypot(h2, h.Norm(2))
			addRowSums(sums, &h)
		}
		scale := func(i int) float64 { return math.Pow(1e4, float64(i)) }
		s.A.Apply(func(i, j int, x float64) float64 { return x * scale(i) / scale(j) }, s.A)
		s.B.Apply(func(i, _ int, x float64) float64 { return x * scale(i) }, s.B)
		s.C.Apply(func(_, j int, x float64) float64 { return x / scale(j) }, s.C)
		testutil.WantNearRelative(t, "H2", must(s.H2(context.Background())), h2, 1e-11)
		brackets(t, must(s.L1(context.Background())), slices.Max(sums))
	})
}

func TestASlowResponseIsCutOffWithinItsInterval(t *testing.T) {
	const a = 1 - 0x1p-22
	got, want := must(single([]complex128{a}, 1).L1(t.Context())), 1/(1-a)
	testutil.WantNearRelative(t, "the lower end", got.Low, want*(1-1/math.E), 1e-3)
	testutil.WantNearRelative(t, "the upper end", got.High, want, 1e-9)
	fails(t, failure(DenseSystem{A: scalar(1 - 1e-9), B: scalar(1), C: scalar(1)}.L1(t.Context())), measures.ErrUndefined, "does not halve")
}

func TestSystemsWithoutANorm(t *testing.T) {
	sin, cos := math.Sincos(0.3)
	plane := func(a ...float64) DenseSystem {
		return DenseSystem{A: mat.NewDense(2, 2, a), B: mat.NewDense(2, 1, []float64{1, 0}), C: mat.NewDense(1, 2, []float64{1, 0})}
	}
	for _, c := range []struct {
		system discrete
		kind   error
		why    string
	}{
		{plane(0.5, 0, 0, -1.25), measures.ErrUndefined, "spectral radius is 1.25"},
		{plane(cos, -sin, sin, cos), measures.ErrUndefined, "spectral radius is 1"},
		{plane(2, -1, 1, 0), measures.ErrUndefined, "spectral radius is 1"},
		{plane(0.5, math.NaN(), 0, 0), measures.ErrUndefined, "not finite"},
		{DenseSystem{A: scalar(0.5), B: scalar(1e200), C: scalar(1e200)}, measures.ErrUndefined, "beyond the range"},
		{single([]complex128{0.5, 0.9 + 1.2i}, 1, 1), measures.ErrUndefined, "spectral radius is 1.5"},
		{single([]complex128{complex(cos, sin)}, 1), measures.ErrUndefined, "spectral radius is 1"},
		{single([]complex128{cmplx.NaN()}, 1), measures.ErrUndefined, "not finite"},
		{single([]complex128{0.5}, cmplx.Inf()), measures.ErrUndefined, "not finite"},
		{single([]complex128{0.999}, 1e308), measures.ErrUndefined, "beyond the range"},
		{DenseSystem{}, fault.ErrInput, "not empty"},
		{DiagonalSystem{A: []complex128{0.5}}, fault.ErrInput, "not empty"},
		{DenseSystem{A: scalar(0), B: mat.NewDense(2, 1, nil), C: scalar(1)}, fault.ErrInput, "B is [2 1]"},
		{DenseSystem{scalar(0), scalar(1), scalar(1), mat.NewDense(2, 1, nil)}, fault.ErrInput, "D is [2 1]"},
	} {
		fails(t, failure(c.system.H2(t.Context())), c.kind, c.why)
		fails(t, failure(c.system.L1(t.Context())), c.kind, c.why)
	}
	testutil.WantNearRelative(t, "an unstable radius", must(plane(0.5, 0, 0, -1.25).SpectralRadius()), 1.25, 0)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range []discrete{plane(0.5, 0, 0, 0), single([]complex128{0.5}, 1)} {
		fails(t, failure(s.H2(cancelled)), context.Canceled, "")
		fails(t, failure(s.L1(cancelled)), context.Canceled, "")
	}
}

// The hardest system has every pole at the radius, and equal outputs, none of which can be given up early.
func BenchmarkDiagonal(b *testing.B) {
	const states, channels, radius = 1024, 16, 0.999
	hardest := randomDiagonal(source(1), states, channels, channels, radius, radius)
	for at := range channels * states {
		hardest.C.Set(at/states, at%states, hardest.C.At(0, at%states))
	}
	hardest.D = nil
	for name, s := range map[string]DiagonalSystem{
		"ring":    randomDiagonal(source(1), states, channels, channels, 0.9, radius),
		"circle":  randomDiagonal(source(1), states, channels, channels, radius, radius),
		"hardest": hardest,
	} {
		for norm, take := range map[string]func(){"h2": func() { must(s.H2(b.Context())) }, "l1": func() { must(s.L1(b.Context())) }} {
			b.Run(fmt.Sprint(norm, "/", name), func(b *testing.B) {
				for b.Loop() {
					take()
				}
			})
		}
	}
}
