package parity

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/optim"
)

// updateRuns are those of testdata/updates.py.
func updateRuns() map[string]run {
	nesterov := func(lr float64) optim.SGD {
		return optim.SGD{LR: lr, Momentum: 0.85, Nesterov: true, WeightDecay: 0.05}
	}
	return map[string]run{
		"muon":         {"wide", "table", config{Optimizer: optim.Muon{LR: 0.02}}},
		"muon options": {"strided", "images", config{Optimizer: optim.Muon{LR: 0.05, Momentum: 0.6, WeightDecay: 0.2, Steps: 2}, Clip: 0.5}},
		"groups": {"cnn", "images", config{
			Optimizer: optim.Muon{LR: 0.1, Momentum: 0.6, Steps: 3, Rescale: true}, Schedule: optim.Linear{}, Clip: 0.4,
			Freeze: []string{"conv1.weight"},
			Groups: []optim.Group{
				{Params: []string{"conv1"}, Optimizer: nesterov(0.1), Schedule: optim.Linear{}, Epochs: 2},
				{Params: []string{"fc2"}, Optimizer: nesterov(0.03)},
				{Params: []string{"bias"}, Optimizer: adam},
			},
		}},
		"frozen norm": {"bn", "table", config{Optimizer: nesterov(0.05), Freeze: []string{"fc1", "bn1", "bn2.weight", "bn.bias"}}},
		"sam":         {"cnn-options", "images", config{Optimizer: nesterov(0.02), SAM: 0.05}},
		"sam clip":    {"dropout", "table", config{Optimizer: adam, SAM: 2, Clip: 0.5, Freeze: []string{"fc1"}}},
	}
}

// onHost has a ready optimiser run as a user's would.
type onHost struct{ optim.Optimizer }

// ownSAM is Config.SAM as a user would write it.
type ownSAM struct {
	optim.Optimizer
	Rho float64
}

func (o ownSAM) Update(s *optim.Step) error {
	squares := 0.0
	for _, p := range s.Params {
		squares += kernel.SumSquares(p.Gradient)
	}
	var before [][]float32
	for _, p := range s.Params {
		before = append(before, slices.Clone(p.Weights))
		for i, g := range p.Gradient {
			p.Weights[i] += float32(o.Rho/math.Sqrt(squares)) * g
		}
	}
	if _, err := s.Recompute(); err != nil {
		return err
	}
	for i, p := range s.Params {
		copy(p.Weights, before[i])
	}
	return o.Optimizer.Update(s)
}

func (r run) byUsers() run {
	r.Optimizer = onHost{r.Optimizer}
	if r.SAM > 0 {
		r.Optimizer, r.SAM = ownSAM{r.Optimizer, r.SAM}, 0
	}
	if r.Groups = slices.Clone(r.Groups); r.Groups != nil { // the others stay compiled
		r.Groups[0].Optimizer = onHost{r.Groups[0].Optimizer}
	}
	return r
}

func TestUpdatesAgreeWithPyTorchBothCompiledAndOnTheHost(t *testing.T) {
	data, fixture := readFixture(t, "runs"), readFixture(t, "updates")
	for _, isa := range testutil.Sample(3, kernel.Supported()) {
		for name, compiled := range updateRuns() {
			for how, r := range map[string]run{"compiled": compiled, "host": compiled.byUsers()} {
				t.Run(name+"/"+how+"/"+string(isa), func(t *testing.T) {
					defer kernel.Use(isa)()
					got := r.train(t, data)
					maps.DeleteFunc(got, func(key string, _ array) bool { return key != "batch_loss" && !strings.HasPrefix(key, "final/") })
					t.Logf("the largest difference is %.1e", compare(t, got, fixture.under(name+"/")))
				})
			}
		}
	}
}
