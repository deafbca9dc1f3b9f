package adversarial

import (
	"context"
	"errors"
	"fmt"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/trainer"
)

// An Outcome is where pre-training ended.
type Outcome struct {
	network.Values
	Steps int
	Error float64 // on the random labels
}

// Fit trains until the error, checked after each epoch, is at most a target, or
// until o.Steps are used up.
func Fit(ctx context.Context, device network.Device, o trainer.Options, start network.Values, target float64,
	report func(step int, loss float64),
) (Outcome, error) {
	t, err := trainer.New(device, o)
	if err != nil {
		return Outcome{}, err
	}
	evaluator, err := o.Network.WithoutViews().NewEvaluator(device)
	if err != nil {
		return Outcome{}, err
	}
	t.Load(trainer.State{Values: start})
	var now Outcome
	for {
		loss, err := t.Step()
		if err = errors.Join(err, ctx.Err()); err != nil {
			return Outcome{}, err
		}
		now.Steps = t.StepsTaken()
		report(now.Steps, loss)
		if kernel.Finite(loss) && now.Steps%o.StepsPerEpoch() != 0 && now.Steps < o.Steps {
			continue
		}
		t.Storage().ReadInto(&now.Values)
		if !kernel.Finite(loss) || !now.Finite() {
			return Outcome{}, fmt.Errorf("%w at step %d of the adversarial pre-training; try a lower rate for it", trainer.ErrDiverged, now.Steps)
		}
		evaluator.Write(now.Values)
		_, wrong, err := evaluator.Score(ctx, o.Source, nil)
		now.Error = trainer.Mean(wrong)
		if err != nil || now.Error <= target || now.Steps == o.Steps {
			return now, err
		}
	}
}
