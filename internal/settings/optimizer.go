package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/optim"
)

var methods = menuOf(builtin.Methods)

// setMethod chooses the optimiser. The flags that follow set its fields, and Train fills in its rate, which depends on the task.
func (r *Run) setMethod(text string) error {
	m, err := methods.parse(text)
	r.Config.Optimizer = builtin.With(m.Optimizer, builtin.WeightDecay, m.WeightDecay)
	return err
}

func (r *Run) takeMethod() string {
	for _, m := range methods {
		if r.Config.Optimizer == builtin.With(m.value.Optimizer, builtin.WeightDecay, m.value.WeightDecay) {
			r.Config.Optimizer = nil
			return m.name
		}
	}
	return ""
}

// optimiserField binds a field of the optimiser. If that has no such field, a text is only checked.
func (r *Run) optimiserField(field builtin.Field, i interval) binding {
	get := func() float64 { return builtin.Get(r.Config.Optimizer, field) }
	put := func(x float64) { r.Config.Optimizer = builtin.With(r.Config.Optimizer, field, x) }
	return through(get, put, i.bind)
}

// hyperparameter completes the declaration of a field that only some optimisers have.
func (r *Run) hyperparameter(field builtin.Field, i interval, f Flag) Flag {
	var takers []string
	for _, m := range methods {
		if builtin.Has(m.value.Optimizer, field) {
			takers = append(takers, m.name)
		}
	}
	f.Help += ", for " + listed(takers, " and ")
	f.value = r.optimiserField(field, i)
	f.check = func() error {
		if r.asksFor(f.Name) && !builtin.Has(r.Config.Optimizer, field) {
			return fmt.Errorf("is only for --%soptim %s", r.prefix, either(takers))
		}
		return nil
	}
	return f
}

// asksFor reports whether a flag was given as anything but 0 or false, which go with any other flag.
func (r *Run) asksFor(name string) bool {
	return slices.ContainsFunc(r.given[name].Texts, func(text string) bool {
		on, _ := strconv.ParseBool(text)
		x, _ := strconv.ParseFloat(text, 64)
		return on || x != 0
	})
}

// rate binds the learning rate. In the library a rate of 0 stands for the default, so the text 0 sets Frozen.
func (r *Run) rate() binding {
	c, rate := &r.Config, r.optimiserField(builtin.LR, notNegative)
	return binding{
		set: func(text string) error {
			err := rate.set(text)
			c.Frozen = builtin.Get(c.Optimizer, builtin.LR) == 0
			return err
		},
		take: func() string {
			if !c.Frozen {
				return rate.take()
			}
			c.Frozen = false
			return "0"
		},
	}
}

// weightDecay binds the weight decay, whose default depends on the optimiser and need not be 0.
func (r *Run) weightDecay() binding {
	take := func() string {
		o := r.Config.Optimizer
		decay, usual := builtin.Get(o, builtin.WeightDecay), builtin.MethodOf(o).WeightDecay
		if decay == usual {
			return ""
		}
		r.Config.Optimizer = builtin.With(o, builtin.WeightDecay, usual)
		return textOf(decay)
	}
	return binding{r.optimiserField(builtin.WeightDecay, notNegative).set, take}
}

func (r *Run) nesterov() binding {
	get := func() optim.SGD {
		o, _ := r.Config.Optimizer.(optim.SGD)
		return o
	}
	put := func(o optim.SGD) {
		if sameType(r.Config.Optimizer, o) {
			r.Config.Optimizer = o
		}
	}
	return through(get, put, func(o *optim.SGD) binding { return boolean(&o.Nesterov) })
}

func (r *Run) checkNesterov() error {
	switch o, isSGD := r.Config.Optimizer.(optim.SGD); {
	case !isSGD && r.asksFor("nesterov"):
		return fmt.Errorf("is only for --%soptim sgd", r.prefix)
	case o.Nesterov && o.Momentum == 0:
		return fmt.Errorf("needs a --%smomentum above 0", r.prefix)
	}
	return nil
}

// shapeUpdate reports whether any flag about the update was given. Even one that asks for nothing,
// such as --clip none, counts, so that all runs of a sweep over it have the same optimiser.
func (v Values) shapeUpdate() bool {
	return slices.ContainsFunc(builtInFlags(), func(f Flag) bool { return f.shapesUpdate && len(v[f.Name].Texts) > 0 })
}

// byMethod words a default of each optimiser, and puts those that agree together. A form has a %s for their names.
func byMethod(form func(builtin.Method) string) (phrases []string) {
	names := map[string][]string{}
	for _, m := range methods {
		text := form(m.value)
		if text != "" && names[text] == nil {
			phrases = append(phrases, text)
		}
		names[text] = append(names[text], m.name)
	}
	for i, text := range phrases {
		phrases[i] = fmt.Sprintf(text, listed(names[text], " and "))
	}
	return phrases
}

func defaultRates() string {
	return strings.Join(byMethod(func(m builtin.Method) string {
		if m.RegressRate != m.ClassifyRate {
			return textOf(m.ClassifyRate) + " for %s, but " + textOf(m.RegressRate) + " in regression"
		}
		return textOf(m.ClassifyRate) + " for %s"
	}), "; ")
}

func defaultDecays() string {
	return strings.Join(append([]string{"0"}, byMethod(func(m builtin.Method) string {
		if m.WeightDecay == 0 {
			return ""
		}
		return textOf(m.WeightDecay) + " for %s"
	})...), "; ")
}
