package bounds

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func TestTheGridRoundsUpAndSharesOutAtMostDelta(t *testing.T) {
	shares := 0.0
	for j := lowestPoint; j <= pointAbove(math.MaxFloat64); j++ {
		shares += math.Exp(-j.cost())
	}
	if !(shares <= 1) {
		t.Errorf("the shares sum to %v", shares)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		x := math.Exp(8 * random.NormFloat64())
		if ratio := pointAbove(x).value() / x; !(ratio >= 1 && ratio <= 1.045) {
			t.Errorf("%v is rounded by a factor of %v", x, ratio)
		}
	}
	if pointAbove(0) != lowestPoint {
		t.Error("0 has no point")
	}
}

func TestStagesCountEveryBranch(t *testing.T) {
	run := must(gengap.Train(t.Context(), gengap.Config{Data: data.Digits(), Model: models.CNN([]int{2}, 5).With(models.Options{BatchNorm: true}), Steps: 1}))
	var got growth
	_ = run.Inspect(func(v measures.View) error { got = growthOf(v.Setup(), v.Weights()); return nil })
	// The convolution has 20 parameters and the dense layers 165 and 60; each normalisation 2 a channel.
	if want := (growth{{128, 24, 2}, {32 * 6, 24, 2}, {5, 199, 4}, {9, 259, 5}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A half-space in d dimensions makes 2·Σ_{i<d} C(n−1, i) patterns (Cover 1965), and shatters d rows.
func TestGrowthIsAboveCoversCount(t *testing.T) {
	for d := 1.0; d <= 40; d++ {
		g := growth{{tests: 1, params: d, degree: 1}}
		if got := float64(g.dimension()); !(got >= d && got <= 7*d) {
			t.Errorf("in %v dimensions the VC bound is %v", d, got)
		}
		for n := d; n < 5000; n *= 2 {
			count, choices := 0.0, 1.0
			for i := range int(d) {
				count, choices = count+2*choices, choices*(n-1-float64(i))/float64(i+1)
			}
			if !(min(g.logPatterns(n), logSauer(d, n)) >= math.Log(count)-1e-9) {
				t.Errorf("d = %v, n = %v: ln %v is above %v or %v", d, n, count, g.logPatterns(n), logSauer(d, n))
			}
		}
	}
}

// With W parameters and R = Σ units × depth, the count solves to L + ΣWᵢ·log₂(4epR·log₂(2epR)), for p = 1 breakpoint.
func TestDimensionIsJustBelowTheClosedForm(t *testing.T) {
	g := growth{{200, 157000, 1}, {200, 197200, 2}, {1, 197602, 3}}
	const r = 200 + 2*200 + 3
	closed := 3 + (157000+197200+197602)*math.Log2(4*math.E*r*math.Log2(2*math.E*r))
	if got := float64(g.dimension()); !(got <= closed && got >= closed/2) {
		t.Errorf("got %v, and the closed form %v", got, closed)
	}
}

// For one output of a linear model the supremum is a dual norm, so the complexity is a sum over all signs.
func TestLinearComplexitiesAreJustAboveTheExactOnes(t *testing.T) {
	const n, features = 10, 4
	random := rand.New(rand.NewPCG(3, 3))
	for range 20 {
		x, squares := make([]float64, n*features), make([]float64, features)
		for i := range x {
			x[i] = random.NormFloat64()
			squares[i%features] += x[i] * x[i]
		}
		var euclidean, largest float64
		for signs := range 1 << n {
			sum := make([]float64, features)
			for i := range n {
				floats.AddScaled(sum, float64(signs>>i&1*2-1)/(n<<n), x[i*features:][:features])
			}
			euclidean, largest = euclidean+floats.Norm(sum, 2), largest+floats.Norm(sum, math.Inf(1))
		}
		layer := []linear.Operator{linear.Dense(2, features, []float64{3, 0, -4, 0, 1, 1, 1, 1})}
		frobenius, inf := frobeniusBall(layer, squares, n), infBall(layers.New(nil, []measures.Layer{{Kind: measures.Dense}}), layer, squares, n)
		if ratio := frobenius.complexity(frobenius.norms) / (5 * euclidean); !(ratio >= 1 && ratio <= math.Sqrt2) {
			t.Errorf("B·X/√n is %v times the complexity", ratio)
		}
		if ratio := inf.complexity(inf.norms) / (7 * largest); !(ratio >= 1 && ratio <= 2.5) {
			t.Errorf("the ∞-norm bound is %v times the complexity", ratio)
		}
	}
}

func TestNoisyErrorAgreesWithSampling(t *testing.T) {
	const draws = 100000
	random := rand.New(rand.NewPCG(5, 5))
	for _, outputs := range [][]float32{{1, 0}, {-0.5, 0}, {2, 0, 1, -1}} {
		wrong := 0.0
		for range draws {
			noisy := slices.Clone(outputs)
			for k := range noisy {
				noisy[k] = 1.5*noisy[k] + float32(random.NormFloat64())
			}
			if Margin(noisy, 0) <= 0 {
				wrong += 1.0 / draws
			}
		}
		var leads []float64
		for _, f := range outputs[1:] {
			leads = append(leads, float64(outputs[0]-f))
		}
		if got := noisyError(leads, 1.5); !(got >= wrong-0.005) || len(outputs) == 2 && got > wrong+0.005 {
			t.Errorf("%v: got %v, and sampled %v", outputs, got, wrong)
		}
	}
}

func TestEnergyFollowsClippingAndMomentum(t *testing.T) {
	var w walk
	o := measures.Optimizer{Rate: 0.1, Momentum: 0.5, Clip: 2, Langevin: 0.5}
	for _, norm := range []float64{3, 0} {
		if err := w.add(measures.Update{Optimizer: o, GradientNorm: norm}); err != nil {
			t.Fatal(err)
		}
	}
	testutil.WantNearRelative(t, "the energy", w.energy, 0.1*(3*3+1*1)/0.25, 1e-14) // Nesterov's 2 + 1, and then the plain 1
}

func TestConformalThreshold(t *testing.T) {
	scores := make([]float64, 99)
	for i := range scores {
		scores[i] = float64(99 - i)
	}
	for alpha, want := range map[float64]float64{0.1: 90, 0.29: 71, 0.105: 90, 0.01: 99, 0.9999: 1} {
		testutil.WantNearRelative(t, "the threshold", must(conformalThreshold(scores, alpha)), want, 0)
	}
	if _, err := conformalThreshold(scores[:8], 0.1); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("8 rows at α = 0.1 give %v", err)
	}
	testutil.WantNearRelative(t, "a sure class's score", surprisals([]float32{0, 100})[1], math.Exp(-100), 1e-14)
	testutil.WantNearRelative(t, "an unlikely class's score", surprisals([]float32{0, 1})[0], math.Log(1+math.E), 1e-14)
}
