package dynamics

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

// line returns x′ = (a₀ + p·a₁)x + (1 + p)u, y = (1 + p)x.
func line(a0, a1 float64) LPVSystem {
	ones := []*mat.Dense{scalar(1), scalar(1)}
	return LPVSystem{[]*mat.Dense{scalar(a0), scalar(a1)}, ones, ones}
}

// frozenGain returns the exact gain of line from L2 to the output, for p = 1.
func frozenGain(a0, a1 float64) float64 { return 4 / math.Sqrt(-2*(a0+a1)) }

func TestLPVNormOfOneState(t *testing.T) {
	testutil.WantNearRelative(t, "the norm", must(line(-3, 0.5).H2(1.5)), 2/math.Sqrt(6-0.25-1.5), 1e-15)
	// At a₁ = 1 the bound (k + 1)·c is attained, so neither its factor nor λ = k can be less.
	testutil.WantNearRelative(t, "the bound", 2*must(line(-1.2, 1).H2(1)), frozenGain(-1.2, 1), 1e-14)
	atMost(t, "the bound with too small a λ", 2*must(line(-1.2, 1).H2(0.99)), 0.99*frozenGain(-1.2, 1))
}

func TestUnstableLPVSystemsHaveNoNorm(t *testing.T) {
	// Its unstable state is never seen, so the equation has a solution that looks right.
	first := []*mat.Dense{mat.NewDense(2, 1, []float64{1, 0})}
	hidden := LPVSystem{[]*mat.Dense{mat.NewDense(2, 2, []float64{-2, 0, 0, 3})}, first, []*mat.Dense{mat.DenseCopyOf(first[0].T())}}
	for _, s := range []LPVSystem{line(1, 0), line(-0.4, 0), line(-1, 1), line(-2, 2), hidden} {
		fails(t, failure(s.H2(1)), measures.ErrUndefined, "not stable under the weight λ = 1")
	}
	fails(t, failure(line(math.NaN(), 0).H2(1)), measures.ErrUndefined, "not finite")
	fails(t, failure(line(-1, 0).H2(-1)), fault.ErrInput, "λ is -1")
	fails(t, failure(LPVSystem{}.H2(1)), fault.ErrInput, "hold 0, 0 and 0 matrices")
	uneven := line(-1, 0)
	uneven.A[1] = nil
	fails(t, failure(uneven.H2(1)), fault.ErrInput, "A[1]")
}

func TestLPVStabilityIsThatOfTheOperatorsEigenvalues(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, n := source(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 4).Draw(t, "states")
		s := randomLPV(r.Uint64(), n, 1, 0)
		identity := mat.NewDense(n, n, nil)
		identity.Pow(s.A[0], 0)
		var sum, term mat.Dense
		sum.Kronecker(s.A[1], s.A[1])
		for _, pair := range [][2]*mat.Dense{{s.A[0], identity}, {identity, s.A[0]}} {
			term.Kronecker(pair[0], pair[1])
			sum.Add(&sum, &term)
		}
		var eigen mat.Eigen
		eigen.Factorize(&sum, mat.EigenNone)
		abscissa := math.Inf(-1)
		for _, value := range eigen.Values(nil) {
			abscissa = max(abscissa, real(value))
		}
		// That makes the operator's abscissa −2 + λ.
		identity.Scale(abscissa/2+1, identity)
		s.A[0].Sub(s.A[0], identity)
		must(s.H2(1.99))
		fails(t, failure(s.H2(2.01+5*r.Float64())), measures.ErrUndefined, "not stable")
	})
}

func randomLPV(seed uint64, states, signals int, damping float64) (s LPVSystem) {
	r := source(seed)
	for range signals + 1 {
		s.A, s.B, s.C = append(s.A, gaussian(r, states, states, 0.5)), append(s.B, gaussian(r, states, 2, 1)), append(s.C, gaussian(r, 2, states, 1))
	}
	for i := range states {
		s.A[0].Set(i, i, s.A[0].At(i, i)-damping)
	}
	return s
}

// For a given schedule the worst input is known: the squared gain is at most tr CPCᵀ, where P′ = AP + PAᵀ + BBᵀ.
func TestLPVNormBoundsTheOutputUnderAnySchedule(t *testing.T) {
	const step = 0.01
	for seed := range uint64(20) {
		r, states, signals := source(seed), 1+int(seed%3), 1+int(seed%2)
		s := randomLPV(seed, states, signals, 4)
		bound := float64(signals+1) * must(s.H2(float64(signals)))
		p := mat.NewDense(states, states, nil)
		for range 8 {
			a, b, c := mat.DenseCopyOf(s.A[0]), mat.DenseCopyOf(s.B[0]), mat.DenseCopyOf(s.C[0])
			for i := 1; i <= signals; i++ {
				combine := (*mat.Dense).Add
				if r.IntN(2) == 0 {
					combine = (*mat.Dense).Sub
				}
				combine(a, a, s.A[i])
				combine(b, b, s.B[i])
				combine(c, c, s.C[i])
			}
			var flow, slope, seen mat.Dense
			for range 40 {
				flow.Mul(a, p)
				slope.Mul(b, b.T())
				p.Apply(func(i, j int, x float64) float64 { return x + step*(flow.At(i, j)+flow.At(j, i)+slope.At(i, j)) }, p)
			}
			seen.Product(c, p, c.T())
			atMost(t, "the gain", math.Sqrt(seen.Trace()), bound)
		}
	}
}
