package measures

import (
	"context"
	"fmt"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
)

// What IfAffordable allows one measure. These are counts, never the clock or the machine's
// free memory, so that a command gives the same keys wherever it runs.
const (
	modestMemory = 1e9  // bytes, for its windows and its work; half the default Memory, so nothing spills to disk
	modestWork   = 3e11 // multiplications, or this share of the training's if that is more:
	modestShare  = 0.05 // three members of the default preset can cost that much
)

// usualCopies of θ are assumed of a measure that does not state its memory. It is enough to
// fetch the weights, and to hold them twice in float64.
const usualCopies = 6

// Copies returns the bytes that n copies of θ take, in float32.
func (s Setup) Copies(n float64) float64 { return n * 4 * float64(s.Params) }

// An Abridger is a Measure whose headline can be had for less work than all its keys.
type Abridger interface {
	Measure
	// Headline returns a measure of the same name, which gives only the headline, with the very same number.
	Headline() Measure
}

// withinBudget returns a measure's whole plan if that is affordable, or else that of its headline, or else one that skips it.
func withinBudget(m Measure, whole Plan, s Setup) (Plan, error) {
	why := unaffordable(whole, s)
	if why == "" {
		return whole, nil
	}
	if abridger, ok := m.(Abridger); ok {
		headline := abridger.Headline()
		if plan, err := PlanOf(headline, s); err != nil || unaffordable(plan, s) == "" {
			plan.Options = whole.Options
			plan.Abridged = noted{headline, "its parts were left out: in full, " + why}
			return plan, err
		}
	}
	return Plan{Skip: why}, nil
}

// noted is a measure whose values say something more.
type noted struct {
	inner Measure
	note  string
}

func (n noted) Name() string { return n.inner.Name() }

func (n noted) Measure(ctx context.Context, v View) ([]Value, error) {
	values, err := n.inner.Measure(ctx, v)
	for i := range values {
		values[i].Note = strings.TrimPrefix(values[i].Note+"; "+n.note, "; ")
	}
	return values, err
}

// unaffordable says why a plan is beyond the modest budget, or returns "" if it is within it.
func unaffordable(p Plan, s Setup) string {
	const anyway = "ask for it by name to take it anyway"
	memory, work := p.Memory, p.Work
	var held float64
	for _, w := range p.Windows {
		if s.Imported && s.Checkpoints == 0 { // it has no window to pay for
			break
		}
		if s.Steps > 0 && w.Size > s.Steps+1 {
			return fmt.Sprintf("its window needs %d steps, and the run has %d; train for longer, or ask for it with a shorter window", w.Size-1, s.Steps)
		}
		bytes, multiplications := w.cost(s)
		held, work = held+bytes, work+multiplications
	}
	// A step of training is a forward pass, and a backward pass that costs two more.
	training := 3 * float64(s.Steps) * float64(s.Optimizer.Batch) * s.Multiplications / float64(max(1, s.Views))
	switch allowed := max(modestWork, modestShare*training); {
	case held > modestMemory:
		return fmt.Sprintf("its window of the weights would take %s, and the default preset allows %s; %s", limit.Size(held), limit.Size(modestMemory), anyway)
	case memory > modestMemory:
		return fmt.Sprintf("it would take %s of memory, and the default preset allows %s; %s", limit.Size(memory), limit.Size(modestMemory), anyway)
	case work > allowed:
		return fmt.Sprintf("%s would take %.2g multiplications, and the default preset allows %.2g for this run; %s", p.Keys[0], work, allowed, anyway)
	}
	return ""
}

// cost returns what it takes to keep a window, and to find the distances within it.
func (w Window) cost(s Setup) (bytes, multiplications float64) {
	size, width := float64(w.Size), float64(s.Params)
	if w.Metric == Loss || w.Metric == Error {
		width = float64(w.Rows.Of(s.Data.Train().Len()))
		multiplications = size * width * s.Multiplications
	}
	return 4 * size * width, multiplications + size*size*width/2
}
