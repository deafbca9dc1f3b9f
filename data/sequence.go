package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/data/internal/phrase"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/random"
)

// An experiment records a system's answers to random inputs. It is named like
// lti:length=64,energy=1, and its rows depend on nothing else.
type experiment struct {
	system
	length, rows     float64
	amplitude, noise float64
}

// mostSimulated bounds the steps of all rows together.
const mostSimulated = 1 << 26

// simulated reports whether a source is the name of a system, with or without options.
func simulated(source string) bool {
	name, _, _ := strings.Cut(source, ":")
	_, ok := systems[name]
	return ok
}

// simulate makes a set of [1, length, signals] images, whose rows are the steps.
func simulate(ctx context.Context, source string, o Options) (*Set, error) {
	e, err := experimentOf(source)
	if err != nil {
		return nil, fault.Inputf("%s: %w", source, err)
	}
	length, rows := int(e.length), int(e.rows)
	c := &corpus{name: source, shape: []int{1, length, 1 + e.scheduling}}
	inputs, targets := newGrid(make([]float32, rows*product(c.shape)), product(c.shape)), make([]float32, rows)
	for i, row := range inputs {
		signals, noise := random.New(0, "data/signals").At(uint64(i)), random.New(0, "data/output-noise").At(uint64(i))
		for j := range row {
			if x := centred(&signals); j%c.shape[2] == 0 {
				row[j] = float32(math.Copysign(e.amplitude, x))
			} else {
				row[j] = float32(x)
			}
		}
		targets[i] = float32(e.answer(row) + float64(e.noise*math.Sqrt(3)*centred(&noise)))
	}
	c.inputs, c.targets = inputs, converted[float64](newGrid(targets, 1))
	c.notef("Simulated: %s.", e.about)
	c.notef("Each of the %s is a row of the image. The input u is ±%.4g at random, so its energy Σu² is %.4g.",
		phrase.Counted(length, "step"), e.amplitude, e.length*e.amplitude*e.amplitude)
	if e.noise > 0 {
		c.notef("Targets have uniform noise, with a standard deviation of %g.", e.noise)
	}
	return newSet(ctx, c, Recipe{source, o})
}

// centred draws uniformly from (−1, 1).
func centred(source *random.Source) float64 { return float64(2*source.Float64()) - 1 }

func experimentOf(source string) (experiment, error) {
	name, list, _ := strings.Cut(source, ":")
	e, energy := experiment{system: systems[name], length: 32, rows: 2000}, 0.0
	known, seen := map[string]setting{
		"length": {&e.length, 1, mostSimulated, true}, "rows": {&e.rows, 2, 1 << 20, true},
		"amplitude": {&e.amplitude, 1e-12, 1e12, false}, "energy": {&energy, 1e-12, 1e12, false}, "noise": {&e.noise, 0, 1e12, false},
	}, map[string]bool{}
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		key, text, _ := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if known[key].dst == nil {
			keys := slices.Sorted(maps.Keys(known))
			return e, fmt.Errorf("unknown option %q%s; there are %s", key, fault.Suggest(key, keys), strings.Join(keys, ", "))
		}
		if seen[key] {
			return e, fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		if err := known[key].read(strings.TrimSpace(text)); err != nil {
			return e, fmt.Errorf("%s %w", key, err)
		}
	}
	switch {
	case seen["amplitude"] && seen["energy"]:
		return e, errors.New("give the amplitude or the energy, as each fixes the other")
	case e.length*e.rows > mostSimulated:
		return e, fmt.Errorf("rows times length may be %d at most", mostSimulated)
	}
	e.amplitude = cmp.Or(e.amplitude, math.Sqrt(energy/e.length), 1)
	return e, nil
}

// A setting is an option of an experiment, with its range.
type setting struct {
	dst         *float64
	least, most float64
	whole       bool
}

func (s setting) read(text string) (err error) {
	*s.dst, err = strconv.ParseFloat(text, 64)
	switch inside := err == nil && s.least <= *s.dst && *s.dst <= s.most; {
	case s.whole && (!inside || *s.dst != math.Trunc(*s.dst)):
		return fmt.Errorf("must be a whole number from %.0f to %.0f", s.least, s.most)
	case !inside:
		return fmt.Errorf("must be a number from %g to %g", s.least, s.most)
	}
	return nil
}
