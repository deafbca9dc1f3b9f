package trainer

import (
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/optim"
)

// An update turns the gradient into new weights, for the parts that are still being trained.
type update struct {
	trainer *Trainer
	parts   []part
	factors []float64 // of each part's rate, in the step under way
	own     []*own    // users' optimisers, which run on the host before clip and code

	// first and last are the steps for which these are the parts.
	first, last int

	clip, code   []network.Instruction
	coefficients network.Buffer // a block for each part
	host         []float32      // what is written to coefficients at each step
	err          error          // of allocating
}

// blockSize is the number of a rule's coefficients.
const blockSize = len(kernel.Block[float32]{}.K)

// newUpdate returns the update of step number step, and of those around it that train the same parts.
func newUpdate(t *Trainer, step int) (*update, error) {
	u := &update{trainer: t, first: 1, last: math.MaxInt}
	var places []int
	for i, p := range t.parts {
		if p.last < step {
			u.first = max(u.first, p.last+1)
			continue
		}
		u.last = min(u.last, p.last)
		u.parts, places = append(u.parts, p), append(places, i)
	}
	u.factors = make([]float64, len(u.parts))
	u.host = make([]float32, blockSize*len(u.parts))
	if u.coefficients = u.floats(len(u.host)); u.err != nil {
		return nil, u.err
	}
	for i, p := range u.parts {
		block := u.coefficients.Slice(i*blockSize, (i+1)*blockSize)
		u.addClip(block.Slice(kernel.KClip, kernel.KClip+1))
		if rule, ok := RuleOf(p.Optimizer, 1, 1); ok {
			u.addRule(rule, p.entries, block)
		} else if muon, ok := p.Optimizer.(optim.Muon); ok {
			u.addMuon(muon, p.entries, block)
		} else {
			u.own = append(u.own, newOwn(t, places[i], &u.factors[i]))
		}
	}
	return u, u.err
}

func (u *update) floats(n int) network.Buffer {
	buffer, err := u.trainer.device.Floats(n)
	u.err = errors.Join(u.err, err)
	return buffer
}

func (u *update) add(op any, out network.Buffer, in ...network.Buffer) {
	u.code = append(u.code, backend.Apply(op, out, in...))
}

// addClip has a coefficient set to the factor that clips the whole gradient.
func (u *update) addClip(factor network.Buffer) {
	switch t := u.trainer; {
	case t.Clip == 0:
	case u.clip == nil:
		u.clip = append(u.clip, backend.Apply(backend.ClipFactor{Norm: t.Clip}, factor, t.gradients))
	default:
		u.clip = append(u.clip, backend.Apply(ops.Unary{Func: kernel.Copy}, factor, u.clip[0].Out[0]))
	}
}

// addRule applies an elementwise rule, with one instruction for each run of adjacent parameters.
func (u *update) addRule(rule backend.Rule, entries network.Layout, block network.Buffer) {
	t := u.trainer
	for _, span := range entries.Spans() {
		op := backend.Update{Rule: rule.Func}
		for _, e := range span {
			op.Starts = append(op.Starts, e.Offset-span[0].Offset)
		}
		inputs := []network.Buffer{block, span.Within(t.gradients)}
		for _, moment := range t.moments[:rule.Moments()] {
			inputs = append(inputs, span.Within(moment))
		}
		u.add(op, span.Within(t.storage.Weights), inputs...)
	}
}

// partOf returns the place of a parameter's part, or −1 if it is not being trained.
func (u *update) partOf(e network.Entry) int {
	for i, p := range u.parts {
		if p.entries.Index(e.Name) >= 0 {
			return i
		}
	}
	return -1
}

// prepare writes each part's coefficients for a step, given the factor of the run's schedule.
func (u *update) prepare(step int, factor float64) error {
	for i, p := range u.parts {
		u.factors[i] = factor
		if p.Schedule != nil {
			u.factors[i] = p.Schedule.Factor(step-1, u.trainer.lengthOf(p))
		}
		if !(u.factors[i] >= 0) || math.IsInf(u.factors[i], 1) {
			return fmt.Errorf("the schedule's factor for step %d is %v", step, u.factors[i])
		}
		rule, _ := RuleOf(p.Optimizer, step, u.factors[i])
		if muon, ok := p.Optimizer.(optim.Muon); ok {
			rule = backend.Rule{Rate: u.rate(i), Decay: muon.WeightDecay}
		}
		block := rule.Coefficients()
		copy(u.host[i*blockSize:], block[:])
	}
	u.coefficients.Write(u.host)
	return nil
}

// rate returns a part's learning rate in the step under way.
func (u *update) rate(part int) float64 { return u.parts[part].rate * u.factors[part] }
