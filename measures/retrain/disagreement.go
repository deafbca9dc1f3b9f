package retrain

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/measures"
)

// Disagreement trains networks that differ from the run only in their seed (Jiang, Nagarajan, Baek and Kolter 2021).
// Its headline, which needs no labels, is the fraction of test inputs on which two of them disagree. Two more keys use
// the test labels: /test_error is the networks' mean error, which the headline estimates, and /calibration_error is
// the calibration error of their votes.
type Disagreement struct {
	Runs int `help:"how many networks to train beside the run's own (default 3)"`
}

// Name returns disagreement.
func (Disagreement) Name() string { return "disagreement" }

var disagreementKeys = []string{"disagreement", "disagreement/test_error", "disagreement/calibration_error"}

const defaultRuns = 3

// Plan checks the options, and states the cost.
func (m Disagreement) Plan(s measures.Setup) (measures.Plan, error) {
	runs, err := countOr("runs", m.Runs, defaultRuns)
	if err == nil && s.Data.Classes() == 0 {
		err = measures.NotApplicable("it needs classes to disagree on")
	}
	return measures.Plan{Keys: disagreementKeys, Options: Disagreement{runs}, Cost: cost(s, runs, 0), Memory: s.Copies(12)}, err
}

// Measure trains the other networks up to the view's step.
func (m Disagreement) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	runs, err := countOr("runs", m.Runs, defaultRuns)
	if err != nil {
		return nil, err
	}
	s, test := v.Setup(), v.Setup().Data.Test()
	if test.Len() == 0 {
		return nil, measures.Undefined("there are no test rows")
	}
	p := poll{voters: runs + 1}
	for i := range test.Len() {
		p.votes, p.labels = append(p.votes, make([]int, s.Data.Classes())), append(p.labels, test.Label(i))
	}
	own, seedMatters := measures.Flatten(v.Weights()), false
	for seed := range p.voters {
		voter := v
		if seed > 0 {
			if voter, err = v.Retrain(ctx, measures.Retraining{Seed: uint64(seed)}); err != nil {
				return nil, err
			}
			seedMatters = seedMatters || !slices.Equal(measures.Flatten(voter.Weights()), own)
		}
		outputs, _, err := respond(ctx, voter, test)
		if err != nil {
			return nil, err
		}
		for i, f := range outputs {
			p.votes[i][slices.Index(f, slices.Max(f))]++
		}
	}
	if !seedMatters {
		return nil, measures.Undefined("every seed gives the same weights, so their agreement says nothing of the error")
	}
	values := p.values()
	if s.StartSawData != "" && !s.WhitenedStart {
		values[0].Note = "the networks share their θ₀, which lowers it: " + s.StartSawData
	}
	return values, nil
}

// A poll counts the networks that chose each class, for each row.
type poll struct {
	voters int
	votes  [][]int
	labels []int
}

// values returns the three keys. Their standard errors cover the choice of test rows, but not of seeds.
func (p poll) values() []measures.Value {
	split := make([]float64, len(p.votes))
	wrong := make([]float64, len(p.votes))
	m := float64(p.voters)
	for i, votes := range p.votes {
		pairs := 0
		for _, count := range votes {
			pairs += count * (p.voters - count)
		}
		split[i], wrong[i] = float64(pairs)/(m*(m-1)), 1-float64(votes[p.labels[i]])/m
	}
	return []measures.Value{
		estimate(disagreementKeys[0], split), estimate(disagreementKeys[1], wrong),
		{Key: disagreementKeys[2], Number: p.calibrationError(), Note: "few networks or few rows make it too high"},
	}
}

// calibrationError returns the class-aggregated calibration error, Σ_q |right_q − q·count_q| / rows. count_q is the
// number of (row, class) pairs in which the class got the fraction q of the votes, and right_q the number of those in
// which it is the true class.
func (p poll) calibrationError() (sum float64) {
	excess := make([]float64, p.voters+1)
	for i, votes := range p.votes {
		excess[votes[p.labels[i]]]++
		for _, count := range votes {
			excess[count] -= float64(count) / float64(p.voters)
		}
	}
	for _, e := range excess {
		sum += math.Abs(e)
	}
	return sum / float64(len(p.votes))
}
