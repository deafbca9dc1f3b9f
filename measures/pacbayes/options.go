package pacbayes

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Options say how a posterior is trained and certified. Zero values are defaults.
type Options struct {
	// Sigma is the prior's standard deviation, as a multiple of 1/√(3·fan-in), which is that of PyTorch's initial
	// weights. With FitSigma it is where the search starts. If it is 0, a learnt prior has 0.03, and a prior at θ₀ is
	// fitted.
	Sigma float64 `json:"sigma,omitempty"`
	// FitSigma lets each weight tensor and bias choose among 64 values of Sigma, 2^(k/4)
	// for k from −39 to 24. The certificate pays ln 64 nats for each.
	FitSigma bool `json:"fit_sigma,omitempty"`

	// Epochs and Steps each limit the posterior's training. With neither, it has
	// 10 epochs or 3000 steps, whichever is more.
	Epochs    int     `json:"epochs,omitempty"`
	Steps     int     `json:"steps,omitempty"`
	Untrained bool    `json:"untrained,omitempty"` // the posterior is the prior
	Batch     int     `json:"batch,omitempty"`     // default 128
	Rate      float64 `json:"rate,omitempty"`      // Adam's initial rate, in units of the prior's σ; default 0.03, or 0.001 from a learnt prior

	// Passes is how often each of the certificate's rows is sampled; by default,
	// enough for 300,000 draws.
	Passes     int    `json:"passes,omitempty"`
	SampleSeed uint64 `json:"sample_seed,omitempty"`

	Delta       float64 `json:"delta,omitempty"`        // δ; default 0.025
	SampleDelta float64 `json:"sample_delta,omitempty"` // δ′; default 0.01

	// Priors is the number of priors that you chose among after seeing results on the certificate's rows; default 1. A
	// different model, seed, Sigma or training of the prior makes a different prior.
	Priors int `json:"priors,omitempty"`
	// Estimates is how many sampled certificates this one is chosen from; default Priors.
	Estimates int `json:"estimates,omitempty"`

	// Flags are kept in the run's folder, for the command to read again.
	Flags map[string][]string `json:"flags,omitempty"`
}

const (
	defaultEpochs, defaultSteps = 10, 3000
	defaultDraws                = 300_000
	testDraws                   = 100_000 // at most, after the first pass

	maxBatch = 1 << 14
	maxCount = math.MaxInt32
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (o Options) check(rows int) error {
	for _, count := range []struct {
		name    string
		n, most int
	}{
		{"epochs", o.Epochs, math.MaxInt / rows}, {"steps", o.Steps, maxCount}, {"rows in a batch", o.Batch, maxBatch},
		{"passes", o.Passes, min(maxCount, math.MaxInt/2/rows)}, {"priors", o.Priors, maxCount}, {"estimates", o.Estimates, maxCount},
	} {
		if count.n < 0 || count.n > count.most {
			return fmt.Errorf("the number of %s must lie between 0 and %d, not %d", count.name, count.most, count.n)
		}
	}
	switch {
	case o.Sigma != 0 && !(1e-4 <= o.Sigma && o.Sigma <= 100):
		return fmt.Errorf("the prior's standard deviation must lie between 0.0001 and 100, not %v", o.Sigma)
	case !(o.Rate >= 0) || math.IsInf(o.Rate, 1):
		return fmt.Errorf("the posterior's learning rate cannot be %v", o.Rate)
	case !(o.Delta > 0 && o.SampleDelta > 0 && o.Delta+o.SampleDelta < 1):
		return fmt.Errorf("δ and δ′ must be above 0 and add up to less than 1, unlike %v and %v", o.Delta, o.SampleDelta)
	case o.Untrained && (o.FitSigma || o.Epochs+o.Steps+o.Batch > 0 || o.Rate > 0):
		return errors.New("a posterior that is not trained has no length, batch or rate, and fits no standard deviation")
	}
	return nil
}

// resolve checks the options and fills in their defaults. Those depend only on the number of the certificate's rows:
// rows includes copies, and counted does not. In the result, Steps is the length of the training.
func (o Options) resolve(rows, counted int, learnt bool) (Options, error) {
	o.Delta, o.SampleDelta = cmp.Or(o.Delta, 0.025), cmp.Or(o.SampleDelta, 0.01)
	if err := o.check(rows); err != nil {
		return o, err
	}
	sigma, rate := 0.03, 0.001
	if !learnt {
		sigma, rate, o.FitSigma = 1, 0.03, o.FitSigma || o.Sigma == 0 && !o.Untrained
	}
	o.Sigma = cmp.Or(o.Sigma, sigma)
	o.Passes = cmp.Or(o.Passes, ceilDiv(defaultDraws, counted))
	o.Priors = cmp.Or(o.Priors, 1)
	o.Estimates = cmp.Or(o.Estimates, o.Priors)
	if o.Untrained {
		return o, nil
	}
	o.Batch, o.Rate = cmp.Or(o.Batch, 128), cmp.Or(o.Rate, rate)
	if perEpoch := ceilDiv(rows, o.Batch); o.Epochs > 0 {
		o.Steps = min(o.Epochs*perEpoch, cmp.Or(o.Steps, maxCount))
	} else {
		o.Steps = cmp.Or(o.Steps, max(defaultEpochs*perEpoch, defaultSteps))
	}
	return o, nil
}
