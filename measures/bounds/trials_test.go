package bounds

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/numeric/confidence"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/internal/bound"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func trialCount() int { return testutil.Size(200, 25) }

func TestCertificatesHoldAsOftenAsTheySay(t *testing.T) {
	trials := trialCount()
	unbiased := models.Options{NoBias: true}
	langevin := func(model nn.Layer, rate float64, steps int) gengap.Config {
		return gengap.Config{Model: model, Optimizer: optim.SGD{LR: rate}, Noise: optim.Noise{Langevin: 0.1}, Steps: steps}
	}
	residual := func(width int) nn.Layer {
		return nn.Sequential{nn.Residual{Body: nn.Sequential{nn.Dense{Out: width, NoBias: true}, nn.ReLU{}}}, nn.Dense{NoBias: true}}
	}
	for name, c := range map[string]struct {
		task
		config      gengap.Config
		rows        int
		labelNoise  float64
		informative []string // certificates that must be below 0.5 in a good share of the trials
		memorises   bool
	}{
		"a linear model": {
			task: clusters([]int{2}, 64, 0.5, 0.02), config: langevin(models.Linear(), 0.2, 20), rows: 3000, labelNoise: 0.1,
			informative: []string{"test_set_bound", "finite_class_bound", "vc_bound", "rademacher", "margin_bound/pac_bayes", "sgld_bound"},
		},
		// The spectral bound says something only for weights that are good and still near θ₀.
		"a lucky start": {
			task: clusters([]int{1}, 64, 0.1, 0.02), config: langevin(models.Linear().With(unbiased), 1e-9, 1), rows: 2000,
			informative: []string{"margin_bound"},
		},
		"a CNN": {
			task: clusters([]int{1, 2, 2}, 64, 0.7, 0.05), config: langevin(models.CNN([]int{1}).With(unbiased), 0.2, 20), rows: 1000,
			informative: []string{"test_set_bound", "finite_class_bound", "sgld_bound"},
		},
		"a residual block": {
			task: clusters([]int{1}, 64, 0.1, 0.02), config: langevin(residual(1), 0.2, 20), rows: 6000,
			informative: []string{"test_set_bound", "finite_class_bound", "vc_bound", "rademacher", "sgld_bound"},
		},
		"a residual block with a lucky start": {
			task: clusters([]int{1}, 64, 0.1, 0.02), config: langevin(residual(1), 1e-12, 1), rows: 3000,
			informative: []string{"margin_bound"},
		},
		"coin flips and a residual block": {
			task: clusters([]int{12}, 256, 3, 0.5), config: langevin(residual(12), 0.05, 60), rows: 20, memorises: true,
		},
		"coin flips": {
			task: clusters([]int{12}, 256, 3, 0.5), config: langevin(models.MLP(16).With(unbiased), 0.05, 60), rows: 20, memorises: true,
		},
		"coin flips and a linear model": {
			task: clusters([]int{30}, 256, 3, 0.5), config: langevin(models.Linear().With(unbiased), 0.05, 40), rows: 20, memorises: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failures, informative := map[string]int{}, map[string]int{}
			var coverages, trainErrors []float64
			for seed := range uint64(trials) {
				c.config.Seed, c.config.Data = seed, c.draw(seed, c.rows, 200, data.Options{Unscaled: true, LabelNoise: c.labelNoise, Seed: seed})
				run := bounded(t, c.config)
				risk := c.risk(t, run)
				for _, r := range run.Values() {
					if r.Kind == measures.Certificate && r.Number < risk {
						failures[r.Key]++
					}
					if r.Kind == measures.Certificate && r.Number < 0.5 {
						informative[r.Key]++
					}
				}
				coverages, trainErrors = append(coverages, run.Value("conformal/coverage").Number), append(trainErrors, run.Value("train_error").Number)
			}
			t.Log("failures:", failures, "below 0.5:", informative)
			for key, count := range failures {
				if count > confidence.BinomialQuantile(trials, bound.DefaultDelta, 0.999) {
					t.Errorf("%s was below the true risk in %d of %d trials", key, count, trials)
				}
			}
			for _, key := range c.informative {
				if informative[key] < trials/4 {
					t.Errorf("%s was below 0.5 in only %d trials, so it could hardly have failed", key, informative[key])
				}
			}
			if c.memorises && !(stat.Mean(trainErrors, nil) <= 0.1) {
				t.Error("the labels were not memorised, so the bounds had little to withstand")
			}
			if mean, deviation := stat.MeanStdDev(coverages, nil); !(mean > 0.9-3.1*deviation/math.Sqrt(float64(trials))) {
				t.Errorf("the mean coverage is %v", mean)
			}
		})
	}
}

// With m calibration rows and no ties, the coverage is ⌈(m + 1)(1 − α)⌉/(m + 1) on average.
func TestIntervalsHaveTheirExactCoverage(t *testing.T) {
	trials := trialCount()
	var coverages []float64
	for seed := range uint64(trials) {
		var s data.Slices
		random := rand.New(rand.NewPCG(seed, 3))
		for range 150 {
			x := float32(random.NormFloat64())
			s.TrainX, s.TrainY = append(s.TrainX, x), append(s.TrainY, x+float32(random.ExpFloat64()))
		}
		set := must(data.FromSlices(s, data.Options{TestShare: 0.8, Validation: 0.4, Seed: seed})) // 12 validation rows
		c := gengap.Config{Data: set, Model: models.Linear(), Steps: 3, Threads: 1}
		run := must(gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), Conformal{Alpha: 0.2})))
		testutil.WantNearRelative(t, "the width", run.Value("conformal").Number, 2*run.Value("conformal/threshold").Number, 0)
		coverages = append(coverages, run.Value("conformal/coverage").Number)
	}
	if mean, deviation := stat.MeanStdDev(coverages, nil); !testutil.Near(mean, 11.0/13, 3.3*deviation/math.Sqrt(float64(trials))) {
		t.Errorf("the mean coverage is %v, want 11/13", mean)
	}
}

// The pushes here depend on the noise so far, as gradients do.
func TestTheLikelihoodRatioStaysBelowItsBound(t *testing.T) {
	const walks, delta = 2000, 0.1
	random, failures, naive := rand.New(rand.NewPCG(4, 4)), 0, 0
	for range walks {
		var energy, ratio float64
		for range 100 {
			push, noise := 1/(1+math.Abs(ratio-energy/2)/10), random.NormFloat64()
			energy, ratio = energy+push*push, ratio+((push+noise)*(push+noise)-noise*noise)/2
		}
		if ratio > logLikelihoodRatio(energy, delta) {
			failures++
		}
		if ratio > energy/2 {
			naive++
		}
	}
	if most := confidence.BinomialQuantile(walks, delta, 0.999); failures > most || naive <= most {
		t.Errorf("the bound failed %d times, and V/2 alone %d; %d are allowed", failures, naive, most)
	}
}
