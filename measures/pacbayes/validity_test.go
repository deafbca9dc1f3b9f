package pacbayes

import (
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/numeric/confidence"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func trialCount() int { return testutil.Size(200, 20) }

func allowedFailures() int { return confidence.BinomialQuantile(trialCount(), 0.035, 0.999) }

// A world has equally likely one-hot inputs, whose label is their parity unless it is flipped.
type world struct {
	inputs int
	flip   float64
}

func (w world) sample(rows int, seed uint64, reserved float64) *data.Set {
	source := random.New(seed, "world").At(0)
	draw := func(n int) (x []float32, labels []int) {
		x = make([]float32, n*w.inputs)
		for i := range n {
			input := source.IntN(w.inputs)
			x[i*w.inputs+input], labels = 1, append(labels, input%2)
			if source.Float64() < w.flip {
				labels[i] = 1 - labels[i]
			}
		}
		return x, labels
	}
	var s data.Slices
	s.TrainX, s.TrainLabels = draw(rows)
	s.TestX, s.TestLabels = draw(100)
	return must(data.FromSlices(s, data.Options{Reserved: reserved, Unscaled: true, Seed: seed}))
}

// risk is the exact error of a randomised linear classifier.
func (w world) risk(q Gaussian) (risk float64) {
	for input := range w.inputs {
		lead, variance := 0.0, 0.0
		for class, sign := range []float64{-1, 1} {
			for _, i := range []int{class*w.inputs + input, 2*w.inputs + class} {
				lead, variance = lead+sign*float64(q.Mean[i]), variance+math.Pow(float64(q.Sigma[i]), 2)
			}
		}
		saysOne, isOne := math.Erfc(-lead/math.Sqrt(2*variance))/2, math.Abs(float64(input%2)-w.flip)
		risk += (saysOne*(1-isOne) + (1-saysOne)*isOne) / float64(w.inputs)
	}
	return risk
}

func (w world) certify(t *testing.T, rows int, seed uint64, reserved float64) *Result {
	c := gengap.Config{
		Data: w.sample(rows, seed, reserved), Model: models.Linear(), Seed: seed, Threads: 1, Optimizer: optim.Adam{LR: 0.3}, Steps: 15, Batch: 200,
	}
	return must(Certify(t.Context(), c, Options{Steps: 40, Batch: 32, Rate: 0.2, Passes: 4, SampleSeed: seed}))
}

var priors = map[string]float64{"at the start": 1, "learnt": 0.5}

func TestCertificatesHold(t *testing.T) {
	trials := trialCount()
	w := world{inputs: 6, flip: 0.1}
	for name, reserved := range priors {
		failures, testFailures, vacuous, bias := 0, 0, 0, 0.0
		for seed := range uint64(trials) {
			res := w.certify(t, 400, seed, reserved)
			risk := w.risk(res.Posterior)
			failures += count(res.Certificate() < risk)
			testFailures += count(valueOf(res, "test_set_bound").Number < risk)
			vacuous += count(res.Certificate() >= 0.5)
			bias += (valueOf(res, "test_error").Number - risk) / float64(trials)
		}
		if allowedFailures() != testutil.Size(16, 4) || failures > allowedFailures() || testFailures > allowedFailures() || vacuous > 0 {
			t.Errorf("prior %s: %d certificates and %d test-set bounds failed, and %d were vacuous", name, failures, testFailures, vacuous)
		}
		testutil.WantNear(t, "the test error less the true risk", bias, 0, 4*math.Sqrt(0.15*0.85/100/float64(trials)))
	}
}

// residualRisk is the error of W₂(x + relu(W₁x)), over draws of every weight.
func (w world) residualRisk(q Gaussian, source *random.Source) (risk float64) {
	const draws = 1000
	d := w.inputs
	for range draws {
		theta := normals(len(q.Mean), 1, source)
		for i := range theta {
			theta[i] = q.Mean[i] + q.Sigma[i]*theta[i]
		}
		first, lead := theta[:d*d], func(unit int) float32 { return theta[d*d+d+unit] - theta[d*d+unit] }
		for input := range d {
			forOne := lead(input)
			for unit := range d {
				forOne += lead(unit) * max(0, first[unit*d+input])
			}
			if forOne > 0 == (input%2 == 1) {
				risk += w.flip
			} else {
				risk += 1 - w.flip
			}
		}
	}
	return risk / float64(draws*d)
}

func TestCertificatesOfAResidualNetworkHold(t *testing.T) {
	trials, w := trialCount(), world{inputs: 4, flip: 0.1}
	model := nn.Sequential{nn.Residual{Body: nn.Sequential{nn.Dense{Out: w.inputs, NoBias: true}, nn.ReLU{}}}, nn.Dense{NoBias: true}}
	failures, vacuous, bias := 0, 0, 0.0
	for seed := range uint64(trials) {
		c := gengap.Config{Data: w.sample(400, seed, 0.5), Model: model, Seed: seed, Threads: 1, Optimizer: optim.Adam{LR: 0.3}, Steps: 15, Batch: 200}
		res := must(Certify(t.Context(), c, Options{Steps: 40, Batch: 32, Rate: 0.2, Passes: 4, SampleSeed: seed}))
		source := random.New(seed, "risk").At(0)
		risk := w.residualRisk(res.Posterior, &source)
		failures += count(res.Certificate() < risk)
		vacuous += count(res.Certificate() >= 0.5)
		bias += (valueOf(res, "test_error").Number - risk) / float64(trials)
	}
	if failures > allowedFailures() || vacuous > trials/4 {
		t.Errorf("%d certificates failed, and %d were vacuous", failures, vacuous)
	}
	testutil.WantNear(t, "the test error less the true risk", bias, 0, 4*math.Sqrt(0.15*0.85/100/float64(trials)))
}

// With as many inputs as rows, a network can learn coin flips by heart.
func TestCoinFlipsAreNotCertified(t *testing.T) {
	trials := trialCount()
	w := world{inputs: 60, flip: 0.5}
	for name, reserved := range priors {
		below := 0
		for seed := range uint64(trials) {
			below += count(w.certify(t, 60, seed, reserved).Certificate() < 0.5)
		}
		if below > allowedFailures() {
			t.Errorf("prior %s: %d certificates were below 0.5", name, below)
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
