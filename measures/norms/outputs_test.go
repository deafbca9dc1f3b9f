package norms

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func TestALinearModelsAllLayerMarginHasItsClosedForm(t *testing.T) {
	viewOf(t, briefly(digits(80), models.Linear(), 6), func(v measures.View) {
		rows, x := v.Sample(measures.All), make([]float32, 64)
		want, wrong := must(Margins(t.Context(), v, rows)), 0
		for i, margin := range want {
			rows.Input(i, x)
			if want[i] = max(0, margin) / math.Sqrt(2*kernel.SumSquares(x)); margin < 0 {
				wrong++
			}
		}
		if wrong == 0 || wrong == len(want) {
			t.Fatalf("%d rows are wrong, where both kinds are needed", wrong)
		}
		near(t, fakeview.Take(t, AllLayerMargin{}, v)["all_layer_margin"], stat.Mean(want, nil), 2*overshoot)
	})
}

func TestALongerSearchFindsLittleMore(t *testing.T) {
	viewOf(t, briefly(digits(60), models.MLP(24, 24, 24), 300), func(v measures.View) {
		thorough := fakeview.Take(t, AllLayerMargin{Rivals: 9, Steps: 100}, v)["all_layer_margin"]
		near(t, fakeview.Take(t, AllLayerMargin{}, v)["all_layer_margin"], thorough.Number, 0.005)
	})
}

func TestEntropyAtItsExtremes(t *testing.T) {
	near(t, exact(entropyOf([]float64{1e30, 1e30, 1e30}, 0)), math.Log(3), 1e-15)
	near(t, exact(entropyOf([]float64{0, 100}, 0)), 101*math.Exp(-100), 1e-12)
	near(t, exact(crossEntropyOf([]float64{0, 100}, 1)), math.Exp(-100), 1e-12)
}

// A margin is exactly 0 where a tenth of the rows reach no neuron.
func TestAnErrorIsCarriedOverAtZero(t *testing.T) {
	got := combined(measures.Value{StdErr: 0.5}, exact(100), func(a, b float64) float64 { return a / b })
	near(t, exact(got.StdErr), 0.005, 1e-9)
}

func TestStandardErrorsMatchTheSpreadOverSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	population := make([]float64, 4000)
	for i := range population {
		population[i] = 5 + random.NormFloat64()
	}
	for name, statistic := range map[string]func(sample) measures.Value{
		"mean":     sample.mean,
		"quantile": func(s sample) measures.Value { return s.quantile(0.25) },
		"derived":  func(s sample) measures.Value { return derived(s.mean(), inverseSquare) },
	} {
		var numbers, errs []float64
		for range 400 {
			random.Shuffle(len(population), func(i, j int) { population[i], population[j] = population[j], population[i] })
			value := statistic(sample{population[:1500], len(population)})
			numbers, errs = append(numbers, value.Number), append(errs, value.StdErr)
		}
		near(t, measures.Value{Key: name, Number: stat.Mean(errs, nil)}, stat.StdDev(numbers, nil), 0.2)
	}
}

// With one input of 1 and a margin m, ⟨θ, ∇ℓ⟩ is −m/(1 + eᵐ).
func TestFisherRaoIsRightAtAnyConfidence(t *testing.T) {
	x, labels := []float32{1, -1}, []int{0, 1}
	set := must(data.FromSlices(data.Slices{TrainX: x, TrainLabels: labels, TestX: x, TestLabels: labels}, data.Options{Unscaled: true}))
	for _, margin := range []float64{4, 11, 15, 17, 20, 40} {
		c, slope := briefly(set, nn.Dense{NoBias: true}, 1), margin/(1+math.Exp(margin))
		c.Optimizer, c.Frozen, c.Init = optim.SGD{}, true, startingAt(t, []fakeview.Array{{Name: "fc1.weight", Shape: []int{2, 1}, Data: []float32{float32(margin), 0}}})
		viewOf(t, c, func(v measures.View) {
			near(t, must(FisherRao{}.Measure(t.Context(), v))[0], slope, 1e-4)
			parts := fakeview.Take(t, Jiang{}, v)
			near(t, parts["jiang/inverse_margin"], 1/(margin*margin), 1e-6)
			near(t, parts["jiang/fisher_rao"], 4*slope*slope, 1e-4)
		})
	}
}
