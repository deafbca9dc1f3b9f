package trainer

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/optim"
)

// An own runs a user's optimiser on the host, on copies in PyTorch's layout.
type own struct {
	part
	trainer *Trainer
	place   int      // of the part, among all of the trainer's
	factor  *float64 // the update's, for this part

	// These are as long as θ. The first two are in PyTorch's layout, and flat is in the device's.
	weights, gradient, flat []float32
}

func newOwn(t *Trainer, place int, factor *float64) *own {
	size := t.Network.Params.Size()
	return &own{t.parts[place], t, place, factor, make([]float32, size), make([]float32, size), make([]float32, size)}
}

// run calls the optimiser after a pass's gradient. It leaves the new weights on the host.
func (o *own) run(p *pass, step int) error {
	t := o.trainer
	t.storage.Weights.Read(o.flat)
	o.entries.CopyToTorch(o.weights, o.flat)
	o.fetchGradient(t.gradients)
	if t.saved[o.place] == nil {
		t.saved[o.place] = map[string][]float32{}
	}
	source := t.stream(fmt.Sprint("optimizer/", o.place)).At(uint64(step))
	s := &optim.Step{
		Number: step, Factor: *o.factor, Loss: Mean(p.lossValues), Random: rand.New(&source), Saved: t.saved[o.place],
		Recompute: func() (float64, error) { return o.recompute(p) },
	}
	for _, e := range o.entries {
		s.Params = append(s.Params, optim.Param{Name: e.Name, Shape: slices.Clone(e.Shape), Weights: e.Of(o.weights), Gradient: e.Of(o.gradient)})
	}
	if err := fault.Guard(func() error { return o.Optimizer.Update(s) }); err != nil {
		return fmt.Errorf("the optimiser %T, at step %d: %w", o.Optimizer, step, err)
	}
	return nil
}

// fetchGradient copies a gradient from the device, and clips it as backend.ClipFactor does.
func (o *own) fetchGradient(from network.Buffer) {
	from.Read(o.flat)
	if limit := o.trainer.Clip; limit > 0 {
		factor := float32(min(1, limit/(math.Sqrt(kernel.SumSquares(o.flat))+1e-6)))
		for i := range o.flat {
			o.flat[i] *= factor
		}
	}
	o.entries.CopyToTorch(o.gradient, o.flat)
}

// store writes the part's weights to their places in a buffer.
func (o *own) store(to network.Buffer) {
	o.entries.CopyFromTorch(o.flat, o.weights)
	for _, span := range o.entries.Spans() {
		span.Within(to).Write(o.flat[span[0].Offset:span.Size()])
	}
}

// recompute is Step.Recompute. Other parts' weights are those from before the step.
func (o *own) recompute(p *pass) (loss float64, err error) {
	t := o.trainer
	if p.again == nil {
		if p.again, err = t.compileAgain(p); err != nil {
			return 0, err
		}
	}
	p.again.weights.Copy(t.storage.Weights)
	o.store(p.again.weights)
	err = p.again.program.Run()
	o.fetchGradient(p.again.gradients)
	return Mean(network.Fetch(p.again.losses)), cmp.Or(err, t.device.Err())
}

// finishOnHost runs the users' optimisers, and then the rest of the step. No weight moves unless they all succeed.
func (t *Trainer) finishOnHost(p *pass, step int) error {
	p.losses.Read(p.lossValues)
	for _, o := range t.update.own {
		if err := o.run(p, step); err != nil {
			return err
		}
	}
	for _, o := range t.update.own {
		o.store(t.storage.Weights)
	}
	return p.finish.Run()
}

// cloneSaved returns a deep copy of what users' optimisers have saved, or nil if that is nothing.
func cloneSaved(saved []map[string][]float32) (clone []map[string][]float32) {
	for i, arrays := range saved {
		for name, array := range arrays {
			if clone == nil {
				clone = make([]map[string][]float32, len(saved))
			}
			if clone[i] == nil {
				clone[i] = map[string][]float32{}
			}
			clone[i][name] = slices.Clone(array)
		}
	}
	return clone
}
