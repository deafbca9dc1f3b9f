package flatness_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

var bare = nn.Dense{NoBias: true}

func TestRescalingChangesSharpnessAndNotItsInvariant(t *testing.T) {
	for _, model := range []nn.Layer{models.MLP(10, 8), models.CNN([]int{3}, 8)} {
		trained(t, model, func(v measures.View) {
			m := flatness.Sharpness{Epsilon: 0.01, Draws: 2}
			before := fakeview.Take(t, m, v)
			for _, c := range []float32{0.1, 7} {
				weights := v.Weights()
				for i, factor := range []float32{c, c, 1 / c} {
					for j := range weights[i].Floats() {
						weights[i].Floats()[j] *= factor
					}
				}
				after, invariant := fakeview.Take(t, m, must(v.With(measures.Flatten(weights)))), before["sharpness/invariant"].Number
				near(t, "the invariant", after["sharpness/invariant"], invariant, 1e-3*invariant)
				if ratio := after["sharpness"].Number / before["sharpness"].Number; !(math.Abs(ratio-1) > 0.1) || !(invariant > 0) {
					t.Errorf("c = %v changes sharpness by a factor of %v; the invariant is %v", c, ratio, invariant)
				}
			}
		})
	}
}

// With one row x, the loss (⟨θ, x⟩ − y)² is highest at a corner, where the residual
// has grown by Σ|xᵢ|·(the half-width). At y = ⟨θ, x⟩ the gradient is 0.
func TestSharpnessOfOneRowInClosedForm(t *testing.T) {
	const epsilon = 0.125
	for _, miss := range []float64{0, 0.5, -2} {
		s := data.Slices{Shape: []int{3}, TrainX: []float32{1, -2, 4}, TrainY: []float32{float32(4 + miss)}}
		withWeights(t, s, bare, []float32{2, 1, 1}, func(v measures.View) {
			got := fakeview.Take(t, flatness.Sharpness{Epsilon: epsilon}, v)
			for key, reach := range map[string]float64{"sharpness": 15, "sharpness/subspace": 15, "sharpness/invariant": 8} {
				highest := math.Pow(math.Abs(miss)+epsilon*reach, 2)
				near(t, key, got[key], 100*(highest-miss*miss)/(1+miss*miss), 1e-3)
			}
		})
	}
}

// A line through θ = (1, 1) runs along (1, 1)/√2, where A⁺θ = √2 and the output moves
// √2 times as fast, or along (1, −1)/√2, where the output does not move.
func TestSubspacesHaveUnitColumns(t *testing.T) {
	s := data.Slices{Shape: []int{2}, TrainX: []float32{1, 1}, TrainY: []float32{2}}
	withWeights(t, s, bare, []float32{1, 1}, func(v measures.View) {
		got := fakeview.Take(t, flatness.Sharpness{Epsilon: 0.1, Dimension: 1, Draws: 2000}, v)["sharpness/subspace"]
		const residual = 0.1 * (math.Sqrt2 + 1) * math.Sqrt2
		near(t, "the mean", got, 100*residual*residual/2, 4*got.StdErr)
	})
}

// The rows ±1 have the outputs ±(3, −1), and both turn wrong when the two weights cross.
func TestFlatnessInClosedForm(t *testing.T) {
	s := data.Slices{Shape: []int{1}, TrainX: []float32{1, -1}, TrainLabels: []int{0, 1}}
	withWeights(t, s, bare, []float32{3, -1}, func(v measures.View) {
		f, deviation := flatness.Flatness{Draws: 1500}, 4/distuv.UnitNormal.Quantile(0.9)
		got := fakeview.Take(t, f, v)
		for key, want := range map[string]float64{"flatness": deviation / math.Sqrt2, "flatness/magnitude": deviation / math.Sqrt(10)} {
			near(t, key, got[key], want, 4*got[key].StdErr)
			// That of a quantile: √(p(1 − p)/n) over the density, relative to the quantile.
			z := distuv.UnitNormal.Quantile(0.9)
			near(t, "the relative error", number(got[key].StdErr/want), math.Sqrt(0.09/1500)/distuv.UnitNormal.Prob(z)/z, 0.007)
		}
		near(t, "the radius", must(f.Radius(t.Context(), v, flatness.Plain)), 2, 0.01)
		near(t, "the relative radius", must(f.Radius(t.Context(), v, flatness.MagnitudeAware)), 1-flatness.Floor/2, 0.005)
	})
}

// |x| decides the class, so the midpoint of the outer rows is wrong, and that of the inner ones right.
func TestMixupPairsRowsOfOneClass(t *testing.T) {
	s := data.Slices{Shape: []int{1}, TrainX: []float32{2, -2, 0.5, -0.5, 9}, TrainLabels: []int{0, 0, 1, 1, 2}}
	model := nn.Sequential{nn.Dense{Out: 2, NoBias: true}, nn.ReLU{}, nn.Dense{}}
	withWeights(t, s, model, []float32{1, -1, 1, 1, 0, 0, 0, 0, 0, 1, -9}, func(v measures.View) {
		near(t, "the error", fakeview.Take(t, flatness.Mixup{}, v)["mixup"], 0.5, 0)
	})
}

// Erasing the one feature puts it at its mean, where both classes are as likely.
func TestAugmentationOfATable(t *testing.T) {
	s := data.Slices{Shape: []int{1}, TrainX: []float32{1, -1}, TrainLabels: []int{0, 1}}
	withWeights(t, s, bare, []float32{1, -1}, func(v measures.View) {
		got := fakeview.Take(t, flatness.Augmentation{Strength: 1}, v)
		near(t, "erasing", got["augmentation/erase"], 1/(1+math.Exp(-2))-0.5, 1e-7)
		near(t, "the headline", got["augmentation"], (got["augmentation/erase"].Number+got["augmentation/noise"].Number)/2, 1e-12)
	})
}

func TestValuesThatDoNotExistSayWhy(t *testing.T) {
	s := data.Slices{Shape: []int{1}, TrainX: []float32{1, 2, -1, -2}, TrainLabels: []int{0, 0, 1, 1}}
	model := nn.Sequential{nn.Dense{Out: 1}, nn.ReLU{}, bare}
	for _, c := range []struct {
		theta       []float32
		m           measures.Measure
		key, reason string
	}{
		{[]float32{1, -9, 1, -1}, flatness.Flatness{}, "flatness", "guessing"},
		{[]float32{1, -9, 1, -1}, flatness.DaviesBouldin{}, "davies_bouldin", "same centroid"},
		{[]float32{1, -9, 1, -1}, flatness.NoiseStability{}, "noise_stability", "dead layer"},
		{[]float32{1, 0, 1, -1}, flatness.NoiseStability{}, "noise_stability/contraction/fc1", "activation is 0"},
		{[]float32{-1e-6, 0, -1e-6, 1e-6}, flatness.Flatness{}, "flatness/magnitude", "on its own"},
		{[]float32{1, 0, 1, -1}, flatness.Hessian{Density: 5}, "hessian/share/5", "fewer distinct"},
	} {
		withWeights(t, s, model, c.theta, func(v measures.View) {
			if got := fakeview.Take(t, c.m, v)[c.key]; !strings.Contains(got.Undefined, c.reason) {
				t.Errorf("%s at %v is %+v", c.key, c.theta, got)
			}
		})
	}
}

var all = []measures.Measure{
	flatness.Hessian{}, flatness.Sharpness{}, flatness.NoiseStability{},
	flatness.Flatness{}, flatness.DaviesBouldin{}, flatness.Mixup{}, flatness.Augmentation{},
}

func TestPlansRefuse(t *testing.T) {
	setup := measures.Setup{Data: data.Digits(), Layers: []measures.Layer{{Name: "fc1", Kind: measures.Dense}}}
	for option, m := range map[string]measures.Measure{
		"tolerance": flatness.Hessian{Tolerance: math.NaN()}, "density": flatness.Hessian{Density: -1}, "epsilon": flatness.Sharpness{Epsilon: 1e-9},
		"draws": flatness.Flatness{Draws: 1}, "level": flatness.NoiseStability{Level: -1}, "rows": flatness.Mixup{Rows: -2},
		"strength": flatness.Augmentation{Strength: 2}, "activation": flatness.DaviesBouldin{},
	} {
		if _, err := measures.PlanOf(m, setup); err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%+v gives %v", m, err)
		}
	}
	setup.Data = must(data.FromSlices(data.Slices{Shape: []int{1}, TrainX: []float32{1, 2}, TrainY: []float32{1, 2}, TestX: []float32{1}, TestY: []float32{1}}, data.Options{}))
	setup.FirstOrderOnly = true
	for _, m := range slices.Concat(all[:1], all[3:]) {
		if _, err := measures.PlanOf(m, setup); !errors.Is(err, measures.ErrNotApplicable) {
			t.Errorf("%s in regression with stock ops gives %v", m.Name(), err)
		}
	}
}

func TestAResidualNetworkIsMeasuredUnlessCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	block := nn.Residual{Body: nn.Sequential{nn.Dense{Out: 12}, nn.ReLU{}, nn.Dense{Out: 16}}, Shortcut: nn.Dense{Out: 16}}
	trained(t, nn.Sequential{block, nn.Dropout{P: 0.1}, nn.ReLU{}, nn.Dense{}}, func(v measures.View) {
		for _, m := range all {
			for key, value := range fakeview.Take(t, m, v) {
				if value.Undefined != "" || !(value.Number+value.StdErr > 0) {
					t.Errorf("%s is %+v", key, value)
				}
			}
			if _, err := m.Measure(cancelled, v); !errors.Is(err, context.Canceled) {
				t.Errorf("%s gives %v when it is cancelled", m.Name(), err)
			}
		}
	})
}
