package retrain

import (
	"context"
	"fmt"

	"github.com/gengap/gengap/measures"
)

// RademacherFit estimates the empirical Rademacher complexity from below: it trains
// networks on random signs σ, and gives the mean of σ·h(x) over rows and fits. The signs
// are the first two classes, and h = ±1 says which of their outputs is larger. In
// regression the signs are the targets, and h is the sign of the first output.
type RademacherFit struct {
	Fits  int            `help:"how many draws of signs to fit (default 3)"`
	Rows  measures.Count `help:"the training rows that get signs, or all (default all)"`
	Steps int            `help:"the steps of each fit (by default 8 for each row, up to 10,000, or as many as the run took if that is more)"`
}

// Random signs take far longer to fit than true labels, so a run's own length would show next to
// no complexity in a network that can fit any labels. A fit gets at least this much training.
const stepsPerRow, mostUsualSteps = 8, 10_000

// leastSteps returns the fewest steps that a fit takes by default.
func (m RademacherFit) leastSteps(s measures.Setup) int {
	rows := s.Data.Train().Len()
	if m.Rows > 0 {
		rows = min(rows, int(m.Rows))
	}
	return min(stepsPerRow*rows, mostUsualSteps)
}

// Name returns rademacher_fit.
func (RademacherFit) Name() string { return "rademacher_fit" }

func (m RademacherFit) filled() (_ RademacherFit, err error) {
	if m.Fits, err = countOr("fits", m.Fits, 3); err != nil {
		return m, err
	}
	if err = m.Rows.Fill(measures.All); err != nil {
		return m, err
	}
	m.Steps, err = countOr("steps", m.Steps, 0)
	return m, err
}

// Plan checks the options, and states the cost.
func (m RademacherFit) Plan(s measures.Setup) (measures.Plan, error) {
	m, err := m.filled()
	plan := measures.Plan{Options: m, Cost: cost(s, m.Fits, m.Steps)}
	switch least := m.leastSteps(s); {
	case m.Steps > 0 || s.Imported:
	case s.Steps > 0 && s.Steps < least:
		plan.Cost = cost(s, m.Fits, least)
	case s.Steps == 0 || len(s.Watched) > 0:
		plan.Cost += fmt.Sprintf(", and at least %d", least)
	}
	return plan, err
}

// Measure trains a network for each draw of signs.
func (m RademacherFit) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	m, err := m.filled()
	if err != nil {
		return nil, err
	}
	if least := m.leastSteps(v.Setup()); m.Steps == 0 && v.Step() < least {
		m.Steps = least
	}
	random, set := v.Random("rademacher_fit"), v.Setup().Data
	var correlations []float64
	for fit := range m.Fits {
		rows := signed{Rows: v.Sample(m.Rows)}
		if set.Classes() == 0 {
			rows.targets = set.Outputs()
		}
		signs := map[int]bool{} // by group, as no network can fit copies with different signs
		for i := range rows.Len() {
			group := rows.From.Group(rows.At(i))
			if _, drawn := signs[group]; !drawn {
				signs[group] = random.IntN(2) == 1
			}
			rows.positive = append(rows.positive, signs[group])
		}
		fitted, err := v.Retrain(ctx, measures.Retraining{Rows: rows, Seed: uint64(fit + 1), Steps: m.Steps})
		if err != nil {
			return nil, err
		}
		outputs, _, err := respond(ctx, fitted, rows)
		if err != nil {
			return nil, err
		}
		correlations = append(correlations, rows.correlation(outputs))
	}
	return []measures.Value{estimate(m.Name(), correlations)}, nil
}

// signed rows have a sign each in place of their label or targets.
type signed struct {
	measures.Rows
	positive []bool
	targets  int // 0 in classification
}

// Target implements measures.Source.
func (s signed) Target(row int, dst []float32) {
	class := float32(0)
	if s.positive[row] {
		class = 1
	}
	dst[0] = class
	for k := range s.targets {
		dst[k] = 2*class - 1
	}
}

func (s signed) correlation(outputs [][]float32) float64 {
	agreeing := 0
	for i, f := range outputs {
		positive := f[0] > 0
		if s.targets == 0 {
			positive = f[1] > f[0]
		}
		if positive == s.positive[i] {
			agreeing++
		}
	}
	return float64(2*agreeing-len(outputs)) / float64(len(outputs))
}
