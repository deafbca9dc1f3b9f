package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/gengap/gengap/optim"
)

var schedules = []string{"constant", "step", "cosine"}

func stepOptions(s *optim.StepDecay) options {
	return options{{"epochs", whole(&s.Epochs, 1)}, {"steps", whole(&s.Steps, 1)}, {"gamma", number(&s.Gamma, positive)}}
}

func cosineOptions(c *optim.Cosine) options {
	return options{{"steps", whole(&c.Steps, 1)}, {"floor", number(&c.Floor, belowOne)}}
}

func (r *Run) setSchedule(text string) (err error) {
	switch p := phraseOf(text); p.name {
	case "constant":
		err = p.read(nil)
		r.Config.Schedule = optim.Constant{}
	case "step":
		var s optim.StepDecay
		err = p.read(stepOptions(&s))
		if err == nil && (s.Epochs == 0) == (s.Steps == 0) {
			err = errors.New("give either epochs or steps, as in step:epochs=30,gamma=0.1")
		}
		r.Config.Schedule = s
	case "cosine":
		var c optim.Cosine
		err = p.read(cosineOptions(&c))
		r.Config.Schedule = c
	default:
		err = Unknown("schedule", p.name, schedules)
	}
	return err
}

func (r *Run) takeSchedule() (text string) {
	switch s := r.Config.Schedule.(type) {
	case optim.Constant:
		text = "constant"
	case optim.StepDecay:
		text = phraseFor("step", s, stepOptions)
	case optim.Cosine:
		text = phraseFor("cosine", s, cosineOptions)
	}
	if text != "" {
		r.Config.Schedule = nil
	}
	return text
}

// warmUp binds the steps of an optim.WarmUp around the schedule. With 0 steps there is none.
func (r *Run) warmUp() binding {
	get := func() optim.WarmUp {
		if w, ok := r.Config.Schedule.(optim.WarmUp); ok {
			return w
		}
		return optim.WarmUp{Then: r.Config.Schedule}
	}
	put := func(w optim.WarmUp) {
		r.Config.Schedule = w
		if w.Steps == 0 {
			r.Config.Schedule = w.Then
		}
	}
	return through(get, put, func(w *optim.WarmUp) binding { return whole(&w.Steps, 0) })
}

var noises = []string{"gaussian", "stable"}

// noise binds both parts of the noise, each of which has a phrase of its own.
func noise(n *optim.Noise) binding {
	gaussian, given := options{{"sigma", number(&n.Langevin, notNegative)}}, map[string]bool{}
	set := func(text string) error {
		p := phraseOf(text)
		if given[p.name] {
			return fmt.Errorf("%s noise is given twice", p.name)
		}
		given[p.name] = true
		switch p.name {
		case "gaussian":
			return p.read(gaussian, "sigma")
		case "stable":
			var keys []string
			for _, pair := range p.pairs() {
				keys = append(keys, pair[0])
			}
			return p.read(stableOptions(n, keys), "alpha", "sigma")
		}
		return Unknown("noise", p.name, noises)
	}
	take := func() string {
		if sigma := gaussian[0].value.take(); sigma != "" {
			return "gaussian:sigma=" + sigma
		}
		if !stableIndex.contains(n.Alpha) {
			return ""
		}
		return takePhrase("stable", stableOptions(n, slices.Sorted(maps.Keys(n.LayerAlpha))))
	}
	return binding{set, take}
}

var layerName = regexp.MustCompile(`^\pL[\pL_]*\d+$`)

// stableOptions also binds each of the keys that looks like a layer's name, such as fc1, to that layer's α.
func stableOptions(n *optim.Noise, keys []string) options {
	sigma := number(&n.Stable, notNegative)
	known := options{
		{"alpha", number(&n.Alpha, stableIndex)},
		{"sigma", binding{sigma.set, func() string { return cmp.Or(sigma.take(), "0") }}}, // it is required
		{"isotropic", toggle(&n.Isotropic)},
	}
	for _, layer := range keys {
		put := func(alpha float64) {
			others := n.LayerAlpha
			n.LayerAlpha = map[string]float64{}
			maps.Copy(n.LayerAlpha, others)
			n.LayerAlpha[layer] = alpha
			maps.DeleteFunc(n.LayerAlpha, func(_ string, alpha float64) bool { return alpha == 0 })
			if len(n.LayerAlpha) == 0 {
				n.LayerAlpha = nil
			}
		}
		if layerName.MatchString(layer) {
			known = append(known, options{{layer, through(func() float64 { return n.LayerAlpha[layer] }, put, stableIndex.bind)}}...)
		}
	}
	return known
}
