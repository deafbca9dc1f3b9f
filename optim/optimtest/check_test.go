package optimtest_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gengap/gengap/optim"
	"github.com/gengap/gengap/optim/optimtest"
)

// flawed is descent with momentum, and with the mistake that it names.
type flawed struct {
	Flaw  string
	Calls *int
}

var sinceStart int

func (flawed) Check() error { return nil }

func (o flawed) Update(s *optim.Step) error {
	rate := 0.05 * s.Factor * (1 + s.Random.Float64())
	switch o.Flaw {
	case "ascent":
		rate = -rate / 10
	case "no schedule":
		rate = 0.05
	case "own draws":
		rate *= rand.Float64()
	case "global state":
		if sinceStart++; s.Number == 1 {
			sinceStart = 1
		}
		rate /= float64(sinceStart)
	case "state in a field":
		*o.Calls++
	case "divides by zero":
		rate /= math.Sqrt(float64(min(1, norm(s))))
	case "matrices only":
		_ = s.Params[0].Shape[1]
	case "fails":
		return errors.New("no luck")
	}
	for _, p := range s.Params {
		m := s.StateOf(p, "m")
		for i, g := range p.Gradient {
			m[i] = m[i]/2 + g
			p.Weights[i] -= float32(rate) * m[i]
		}
	}
	return nil
}

func norm(s *optim.Step) (squares float32) {
	for _, p := range s.Params {
		for _, g := range p.Gradient {
			squares += g * g
		}
	}
	return squares
}

type hidden struct {
	optim.SGD
	secret int
}

type coded struct {
	optim.SGD
	Rate func() float64
}

type wrapped struct{ optim.Optimizer }

func TestSoundOptimisersPass(t *testing.T) {
	for _, o := range []optim.Optimizer{flawed{}, &flawed{}, optim.Adam{}, optim.Muon{Rescale: true}, wrapped{optim.Muon{LR: 0.02}}} {
		if err := optimtest.Check(t.Context(), o); err != nil {
			t.Error(err)
		}
	}
}

func TestEachMistakeIsNamed(t *testing.T) {
	for want, o := range map[string]optim.Optimizer{
		"it is nil":                  nil,
		"unexported field secret":    hidden{secret: 1},
		"a Go function":              coded{Rate: rand.Float64},
		"must fall":                  flawed{Flaw: "ascent"},
		"multiply the rate":          flawed{Flaw: "no schedule"},
		"draw only from Step.Random": flawed{Flaw: "own draws"},
		"across a resume":            flawed{Flaw: "global state"},
		"changed its own fields":     flawed{Flaw: "state in a field", Calls: new(int)},
		"gradient is zero":           flawed{Flaw: "divides by zero"},
		"it panicked":                flawed{Flaw: "matrices only"},
		"at step 1: no luck":         flawed{Flaw: "fails"},
		"set its LR":                 wrapped{optim.Adam{}},
	} {
		if err := optimtest.Check(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
