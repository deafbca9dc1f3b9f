package optim

import (
	"errors"
	"math/rand/v2"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
)

// A Step is one update, as an optimiser sees it. It is valid until Update returns.
type Step struct {
	Number int     // counted from 1
	Factor float64 // the schedule's, by which the learning rate is to be multiplied
	Loss   float64 // the minibatch's mean loss
	// Params are those that this optimiser trains: none is frozen, or in another group.
	Params []Param
	// Recompute sets each Gradient to that at the Weights as they are now, and returns the loss there.
	// It uses the same minibatch and dropout masks, and does not move running statistics.
	Recompute func() (loss float64, err error)
	// Random depends only on the run's seed and on Number.
	Random *rand.Rand
	// Saved holds the arrays that State has made. Checkpoints store it.
	Saved map[string][]float32
}

// A Param is one array of parameters, in PyTorch's layout. Change its slices in place.
type Param struct {
	Name     string // such as fc1.weight
	Shape    []int
	Weights  []float32
	Gradient []float32 // of the minibatch's mean loss, after any clipping
}

// State returns an array that lasts from step to step, and across a resume. The first call with a name
// makes it, as so many zeros.
func (s *Step) State(name string, size int) []float32 {
	if s.Saved == nil {
		s.Saved = map[string][]float32{}
	}
	if s.Saved[name] == nil {
		s.Saved[name] = make([]float32, size)
	}
	return s.Saved[name]
}

// StateOf is State for an array with a number for each of a parameter's weights.
func (s *Step) StateOf(p Param, name string) []float32 {
	return s.State(p.Name+"/"+name, len(p.Weights))
}

var errNoRate = errors.New("a ready optimiser has no default rate when its Update is called; set its LR")

// apply makes the update of a ready optimiser whose rate, before the schedule, is lr.
func (s *Step) apply(lr float64, rule backend.Rule) error {
	if lr == 0 {
		return errNoRate
	}
	for _, p := range s.Params {
		block := kernel.Block[float32]{Rows: 1, Cols: len(p.Weights), K: rule.Coefficients()}
		block.X[0].Data, block.X[1].Data = p.Weights, p.Gradient
		for i, name := range []string{"optim.m", "optim.v"}[:rule.Moments()] {
			block.X[2+i].Data = s.StateOf(p, name)
		}
		kernel.Map(rule.Func, &block)
	}
	return nil
}
