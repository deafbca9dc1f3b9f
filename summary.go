package gengap

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/nn"
)

// A Summary describes a run's network, and the arithmetic that the run takes.
//
// Arithmetic is counted as by torch.utils.flop_counter: two floating-point operations for each term of a
// matrix product or a convolution. It is the dense count, whatever gengap's kernels spare.
type Summary struct {
	// Model is the Config's, or the default that stands for it.
	Model  nn.Layer       `json:"-"`
	Input  []int          `json:"input"` // the shape of one row
	Layers []LayerSummary `json:"layers"`
	// Params counts all parameters, and Trained those that are not frozen at the first step.
	Params  int `json:"params"`
	Trained int `json:"trained_params"`
	// ForwardFLOP is that of one view of one row.
	ForwardFLOP float64 `json:"forward_flop"`
	// TrainingFLOP is that of the forward and backward passes of all Steps, without the gradients that frozen
	// parameters spare. It leaves out the optimiser's own work, evaluations and measures.
	Steps        int     `json:"steps"`
	TrainingFLOP float64 `json:"training_flop"`
	// TestFLOP is that of one evaluation of the test rows, in all their Views.
	Views    int      `json:"views"`
	TestFLOP float64  `json:"test_flop"`
	Notes    []string `json:"notes"` // on what else the counts leave out
}

// A LayerSummary is one line of a Summary.
type LayerSummary struct {
	Name        string  `json:"name"`
	Shape       []int   `json:"shape"` // of one row's output, channels first
	Params      int     `json:"params"`
	Trained     int     `json:"trained_params"`
	ForwardFLOP float64 `json:"forward_flop"`
}

// Summarize describes the run that Train would make of the same arguments. It trains nothing and writes nothing.
func Summarize(c Config, hs ...hooks.Hook) (_ *Summary, err error) {
	c.Device = nil
	loop, c, err := newLoop(c, hs)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, loop.Close()) }()
	n, trained := loop.Training.Network, loop.Training.TrainedAt(1)
	counted, err := n.Arithmetic(trained)
	if err != nil {
		return nil, err
	}
	s := &Summary{Model: c.Model, Input: c.Data.Shape(), ForwardFLOP: counted.Forward, Steps: c.limit() + c.ThenSteps, Views: n.ViewCount(), Notes: []string{}}
	s.TestFLOP = s.ForwardFLOP * float64(s.Views) * float64(c.Data.Test().Len())
	for _, l := range counted.Layers {
		s.Layers = append(s.Layers, LayerSummary{
			Name: l.Name, Shape: slices.Clone(l.Shape), Params: countParams(l.Params, nil), Trained: countParams(l.Params, trained), ForwardFLOP: l.Forward,
		})
	}
	s.Params, s.Trained = countParams(n.Params, nil), countParams(n.Params, trained)
	if loop.MayStop() {
		s.Notes = append(s.Notes, "The run may stop early, so its steps and their arithmetic are upper limits.")
	}
	if n.FirstOrderOnly {
		s.Notes = append(s.Notes, "The arithmetic of gorgonia's stock ops is not counted.")
	}
	if c.Init.Adversarial != nil {
		s.Notes = append(s.Notes, "The arithmetic of the adversarial start is not counted.")
	}
	s.TrainingFLOP, err = loop.Training.FLOP(s.Steps)
	return s, err
}

// countParams counts the numbers in those entries that pass a test, or in all if it is nil.
func countParams(entries network.Layout, test func(network.Entry) bool) (count int) {
	for _, e := range entries {
		if test == nil || test(e) {
			count += e.Size()
		}
	}
	return count
}
