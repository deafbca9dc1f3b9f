package optim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Plateau multiplies the rate by Gamma whenever a key has stopped falling, as PyTorch's ReduceLROnPlateau does.
// A value is an improvement if it lies below (1 − Threshold) times the best so far, and the rate is cut at the
// first check beyond Patience in a row without one.
//
// Training computes the key itself, whatever else is evaluated, and never from test rows. So a Plateau must be
// the run's own Schedule, or follow its WarmUp; it cannot be part of another schedule, or be a Group's.
type Plateau struct {
	// Key is validation_loss, validation_error, train_loss, train_error, or batch_loss, the mean of the minibatch
	// losses since the last check. By default it is validation_loss, and batch_loss if there are no validation rows.
	Key       string
	Patience  int     // default 10
	Gamma     float64 // default 0.1
	Threshold float64 // default 1e-4
	Cooldown  int     // the checks after a cut that do not count towards the next
	Floor     float64 // the lowest factor
	Steps     int     // between checks; default an epoch
}

// Factor implements Schedule. It returns NaN, which training refuses, since the step alone does not decide the factor.
func (Plateau) Factor(int, Length) float64 { return math.NaN() }

// Check implements Schedule.
func (p Plateau) Check(Length) error {
	keys := []string{"validation_loss", "validation_error", "train_loss", "train_error", "batch_loss"}
	if p.Key != "" && !slices.Contains(keys, p.Key) {
		return fmt.Errorf("a plateau schedule watches one of %s, not %q", strings.Join(keys, ", "), p.Key)
	}
	if min(p.Patience, p.Cooldown, p.Steps) < 0 {
		return errors.New("a plateau schedule's patience, cooldown and steps cannot be negative")
	}
	return cmp.Or(belowOne("gamma", p.Gamma), belowOne("threshold", p.Threshold), belowOne("floor", p.Floor))
}
