package trainer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/optim"
)

// A part is the parameters that one optimiser trains. A plain run has one part, and a frozen parameter is in none.
type part struct {
	optim.Group
	entries network.Layout
	rate    float64 // before the schedule; 0 if a user's optimiser has no field LR
	last    int     // the last step that trains it
}

// An elementwise optimiser is one kernel over its weights.
type elementwise interface {
	Rule(step int, factor float64) backend.Rule
}

// RuleOf returns an update of a ready optimiser that treats each weight on its own, and false for any other.
func RuleOf(o optim.Optimizer, step int, factor float64) (backend.Rule, bool) {
	switch o.(type) { // by type, since a user's optimiser may embed one of these
	case optim.SGD, optim.Adam, optim.AdamW, optim.RMSProp:
		return o.(elementwise).Rule(step, factor), true
	}
	return backend.Rule{}, false
}

// moments returns how many vectors of state an optimiser keeps on the device, and false for a user's.
func moments(o optim.Optimizer) (count int, ready bool) {
	if _, muon := o.(optim.Muon); muon {
		return 2, true // for the Adam of its vectors
	}
	if rule, ok := RuleOf(o, 1, 1); ok {
		return rule.Moments(), true
	}
	return 0, false
}

// groups returns the run's groups with their optimisers, and last the group of all other parameters.
func (o Options) groups() []optim.Group {
	groups := append(slices.Clone(o.Groups), optim.Group{})
	for i := range groups {
		if groups[i].Optimizer == nil {
			groups[i].Optimizer = o.Optimizer
		}
	}
	return groups
}

// Moments returns the length of State.Moments. Parts share these vectors, as they share θ.
func (o Options) Moments() (most int) {
	for _, g := range o.groups() {
		count, _ := moments(g.Optimizer)
		most = max(most, count)
	}
	return most
}

// StateCopies estimates the size of a State, in copies of θ. A user's optimiser is taken to keep as much as Adam.
func (o Options) StateCopies() int {
	if o.Average != nil {
		o.Average = nil
		return 1 + o.StateCopies()
	}
	for _, g := range o.groups() {
		if _, ready := moments(g.Optimizer); !ready {
			return 3 + o.Moments()
		}
	}
	return 1 + o.Moments()
}

// groupOf returns the place of a parameter's group in groups, or −1 if it is frozen.
func (o Options) groupOf(e network.Entry) int {
	if e.NamedBy(o.Network.Frozen...) {
		return -1
	}
	if i := slices.IndexFunc(o.Groups, func(g optim.Group) bool { return e.NamedBy(g.Params...) }); i >= 0 {
		return i
	}
	return len(o.Groups)
}

// divide returns the run's parts. A group under Muon gives two: its matrices, and its vectors.
func (o Options) divide() (parts []part) {
	for i, g := range o.groups() {
		own, vectors := part{Group: g, last: math.MaxInt}, network.Layout(nil)
		if g.Epochs > 0 {
			own.last = int(min(int64(g.Epochs)*int64(o.StepsPerEpoch()), math.MaxInt))
		}
		muon, isMuon := g.Optimizer.(optim.Muon)
		for _, e := range o.Network.Params {
			switch {
			case o.groupOf(e) != i:
			case isMuon && len(e.Shape) < 2:
				vectors = append(vectors, e)
			default:
				own.entries = append(own.entries, e)
			}
		}
		rest := own
		rest.Optimizer, rest.entries = muon.Vectors(), vectors
		for _, p := range []part{own, rest} {
			if p.rate = builtin.Get(p.Optimizer, builtin.LR); p.entries != nil {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// lengthOf returns the run's length as a part's own schedule sees it.
func (o Options) lengthOf(p part) optim.Length {
	length := o.Length()
	if p.Epochs > 0 {
		length.Steps = p.last
	}
	return length
}

// checkParts refuses names that match nothing, and groups or runs that are left with nothing to train.
func (o Options) checkParts() error {
	params := o.Network.Params
	if err := checkNames("to freeze", o.Network.Frozen, params); err != nil {
		return err
	}
	for i, g := range o.Groups {
		if err := checkNames("for a group", g.Params, params); err != nil {
			return err
		}
		if !slices.ContainsFunc(params, func(e network.Entry) bool { return o.groupOf(e) == i }) {
			return fmt.Errorf("the group %q has no parameter that is not frozen or in an earlier group", strings.Join(g.Params, "+"))
		}
	}
	last := 0
	for _, p := range o.divide() {
		last = max(last, p.last)
		if _, ready := moments(p.Optimizer); !ready && p.rate == 0 && o.Noise.Langevin+o.Noise.Stable > 0 {
			return fmt.Errorf("noise is scaled by the rate, so %T needs a field LR above 0", p.Optimizer)
		}
		if p.Schedule == nil {
			continue
		}
		if err := p.Schedule.Check(o.lengthOf(p)); err != nil {
			return fmt.Errorf("the group %q: %w", strings.Join(p.Params, "+"), err)
		}
	}
	if last == 0 {
		return errors.New("every parameter is frozen, which leaves nothing to train")
	}
	if last < cmp.Or(o.Steps, math.MaxInt) {
		return fmt.Errorf("every group ends by step %d, which leaves nothing to train after it", last)
	}
	return nil
}

func checkNames(purpose string, names []string, params network.Layout) error {
	for _, name := range names {
		if !slices.ContainsFunc(params, func(e network.Entry) bool { return e.NamedBy(name) }) {
			return fmt.Errorf("there is no layer or parameter %q %s; the layers with parameters are %s",
				name, purpose, strings.Join(params.LayerNames(), ", "))
		}
	}
	return nil
}
