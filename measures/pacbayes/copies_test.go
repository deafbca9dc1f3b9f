package pacbayes

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// coinFlips returns Gaussian rows with random labels, each some times over.
func coinFlips(seed uint64, rows, features, times int) data.Slices {
	source := random.New(seed, "coin flips").At(0)
	inputs, labels := normals(rows*features, 1, &source), make([]int, rows)
	for i := range labels {
		labels[i] = source.IntN(2)
	}
	return data.Slices{TrainX: slices.Repeat(inputs, times), TrainLabels: slices.Repeat(labels, times)}
}

func certifyLinear(t *testing.T, set *data.Set, seed uint64) *Result {
	c := gengap.Config{Data: set, Model: models.Linear(), Seed: seed, Threads: 1, Optimizer: optim.Adam{LR: 0.3}, Steps: 15, Batch: 200}
	return must(Certify(t.Context(), c, Options{Steps: 40, Batch: 32, Rate: 0.2, Passes: 4, SampleSeed: seed}))
}

// Every network's true error is 0.5. To show that the trials could fail, a few are repeated with
// copies that differ in their last digits, and so count as independent.
func TestCopiedCoinFlipsAreNotCertified(t *testing.T) {
	trials := trialCount()
	for name, reserved := range priors {
		below := map[string]int{}
		for seed := range uint64(trials) {
			s, o := coinFlips(seed, 40, 40, 20), data.Options{Reserved: reserved, Unscaled: true, Seed: seed}
			res := certifyLinear(t, must(data.FromSlices(s, o)), seed)
			for _, key := range []string{"certificate", "test_set_bound"} {
				below[key] += count(valueOf(res, key).Number < 0.5)
			}
			if want := int(32 * reserved); res.Rows != want {
				t.Fatalf("prior %s: the certificate counts %d rows, want %d", name, res.Rows, want)
			}
			if seed < 5 {
				for i := range s.TrainX {
					s.TrainX[i] += 1e-6 * float32(i/(40*40))
				}
				below["unrecognised"] += count(certifyLinear(t, must(data.FromSlices(s, o)), seed).Certificate() < 0.5)
			}
		}
		if below["certificate"] > allowedFailures() || below["test_set_bound"] > allowedFailures() || below["unrecognised"] != 5 {
			t.Errorf("prior %s: below 0.5 were %v", name, below)
		}
	}
}

// Version 1 of the split parts copies, so the prior has seen nearly every row that is reserved.
func TestRowsThatThePriorSawAsCopiesDoNotCount(t *testing.T) {
	set := must(data.FromSlices(coinFlips(1, 40, 40, 20), data.Options{Reserved: 0.5, Version: 1}))
	_, err := Certify(t.Context(), gengap.Config{Data: set}, brief)
	wantError(t, err, gengap.ErrInput, "without copies")
}

func TestCopiesChangeNoCertificate(t *testing.T) {
	var results []*Result
	for _, times := range []int{1, 4} {
		s, test := coinFlips(1, 50, 5, times), coinFlips(2, 40, 5, times)
		s.TestX, s.TestLabels = test.TrainX, test.TrainLabels
		if times > 1 {
			s.TestX, s.TestLabels = append(s.TestX, s.TrainX[:50]...), append(s.TestLabels, s.TrainLabels[:10]...)
		}
		c := gengap.Config{Data: must(data.FromSlices(s, data.Options{Reserved: 1})), Model: models.Linear()}
		results = append(results, must(Certify(t.Context(), c, Options{Untrained: true, Passes: 2000})))
	}
	once, copied := results[0], results[1]
	if copied.Rows != 50 || copied.Draws != once.Draws || copied.Guessing != once.Guessing ||
		!strings.Contains(strings.Join(copied.Notes, " "), "50 of the certificate's 200 rows count, and 40 of the 170 test rows") {
		t.Errorf("got %+v, guessing %v and %q", copied.Bound, copied.Guessing, copied.Notes)
	}
	// The rows may come in another order, and so get other draws.
	testutil.WantNear(t, "the sampled error", copied.SampledError(), once.SampledError(), 4*math.Sqrt(0.5/float64(once.Draws)))
	testutil.WantNear(t, "the mean network's error", valueOf(copied, "mean_test_error").Number, valueOf(once, "mean_test_error").Number, 0)
}

// The label is whether the first of three columns of four categories is 2 or more, and is flipped a tenth of the time.
func TestATableOfFewCategoriesKeepsItsCertificates(t *testing.T) {
	trials := trialCount()
	const rows, flip = 600, 0.1
	inputsOf := func(kind int) []float32 {
		return []float32{float32(kind/16) - 1.5, float32(kind / 4 % 4), float32(kind % 4)}
	}
	risk := func(q Gaussian) (risk float64) {
		for kind := range 64 {
			lead, variance := 0.0, 0.0
			for class, sign := range []float64{-1, 1} {
				places := []int{3 * class, 3*class + 1, 3*class + 2, 6 + class}
				for j, x := range append(inputsOf(kind), 1) {
					lead, variance = lead+sign*float64(x*q.Mean[places[j]]), variance+math.Pow(float64(x*q.Sigma[places[j]]), 2)
				}
			}
			saysOne, isOne := math.Erfc(-lead/math.Sqrt(2*variance))/2, math.Abs(float64(kind/32)-flip)
			risk += (saysOne*(1-isOne) + (1-saysOne)*isOne) / 64
		}
		return risk
	}
	for name, reserved := range priors {
		failures, useful := 0, 0
		for seed := range uint64(trials) {
			var s data.Slices
			source := random.New(seed, "categories").At(0)
			for range rows {
				kind := source.IntN(64)
				s.TrainX, s.TrainLabels = append(s.TrainX, inputsOf(kind)...), append(s.TrainLabels, kind/32^count(source.Float64() < flip))
			}
			set := must(data.FromSlices(s, data.Options{Reserved: reserved, Unscaled: true, Seed: seed}))
			res := certifyLinear(t, set, seed)
			if res.Rows != int(0.8*rows*reserved) {
				t.Fatalf("prior %s, seed %d: only %d rows count", name, seed, res.Rows)
			}
			failures, useful = failures+count(res.Certificate() < risk(res.Posterior)), useful+count(res.Certificate() < 0.5)
		}
		if failures > allowedFailures() || useful < trials*9/10 {
			t.Errorf("prior %s: %d certificates failed, and %d were below 0.5", name, failures, useful)
		}
	}
}
