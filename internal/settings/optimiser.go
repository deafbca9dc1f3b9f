package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/optim"
)

// optimiser holds the flags of all the update rules.
type optimiser struct {
	method                       builtin.Method
	lr, momentum, weightDecay    float64
	beta1, beta2, alpha, epsilon float64
	nesterov, lrGiven            bool
}

var methods = menuOf(builtin.Methods)

// A ruleField is a field of some update rules, with the flag that sets it and a pointer to that flag's value.
type ruleField struct {
	name, flag string
	value      any
}

func (o *optimiser) fields() []ruleField {
	return []ruleField{
		{"LR", "lr", &o.lr}, {"WeightDecay", "weight-decay", &o.weightDecay}, {"Momentum", "momentum", &o.momentum},
		{"Nesterov", "nesterov", &o.nesterov}, {"Beta1", "beta1", &o.beta1}, {"Beta2", "beta2", &o.beta2},
		{"Epsilon", "epsilon", &o.epsilon}, {"Alpha", "rmsprop-alpha", &o.alpha},
	}
}

func (f ruleField) given() reflect.Value { return reflect.ValueOf(f.value).Elem() }

func (f ruleField) isOf(m builtin.Method) bool {
	return reflect.ValueOf(m.Optimizer).FieldByName(f.name).IsValid()
}

// rule returns the method with the flags' values in its fields.
func (o optimiser) rule() optim.Optimizer {
	rule := reflect.New(reflect.TypeOf(o.method.Optimizer)).Elem()
	for _, f := range o.fields() {
		if f.isOf(o.method) {
			rule.FieldByName(f.name).Set(f.given())
		}
	}
	return rule.Interface().(optim.Optimizer)
}

// optimiserOf undoes rule, and names the method. A zero becomes the default that it stands for.
func optimiserOf(rule optim.Optimizer) (o optimiser, name string) {
	for _, m := range methods {
		if sameType(m.value.Optimizer, rule) {
			o.method, name = m.value, m.name
		}
	}
	if name == "" {
		return o, ""
	}
	for _, f := range o.fields() {
		if f.isOf(o.method) {
			f.given().Set(reflect.ValueOf(rule).FieldByName(f.name))
		}
		if number, ok := f.value.(*float64); ok && *number == 0 {
			*number, _ = strconv.ParseFloat(flagsByName()[f.flag].Default, 64) // 0 if the flag has none
		}
	}
	return o, name
}

func (o optimiser) build(classify bool) optim.Optimizer {
	if !o.lrGiven {
		o.lr = o.method.Rate(classify)
	}
	return o.rule()
}

// shapeUpdate reports whether any flag about the update was given. Even one that asks for nothing,
// such as --clip none, counts, so that all runs of a sweep over it have one optimiser.
func (v Values) shapeUpdate() bool {
	has := func(name string) bool { return len(v[name].Texts) > 0 }
	return slices.ContainsFunc([]string{"optim", "schedule", "warm-up", "clip", "noise"}, has) ||
		slices.ContainsFunc(new(optimiser).fields(), func(f ruleField) bool { return has(f.flag) })
}

// settleOptimiser refuses the flags of other methods, unless they ask for nothing.
func (r *Run) settleOptimiser() error {
	o := &r.optimiser
	if o.lrGiven = r.Has("lr"); !r.Has("weight-decay") {
		o.weightDecay = o.method.WeightDecay
	}
	r.Config.Frozen = o.lrGiven && o.lr == 0
	for _, f := range o.fields() {
		if r.Has(f.flag) && !f.given().IsZero() && !f.isOf(o.method) {
			return r.refuse(f.flag, "is only for --optim %s", either(takers(f.flag)))
		}
	}
	if o.nesterov && o.momentum == 0 {
		return r.refuse("nesterov", "needs a --momentum above 0")
	}
	return nil
}

// takers returns the methods that take a flag.
func takers(flag string) (names []string) {
	for _, m := range methods {
		if slices.ContainsFunc(new(optimiser).fields(), func(f ruleField) bool { return f.flag == flag && f.isOf(m.value) }) {
			names = append(names, m.name)
		}
	}
	return names
}

func forTakers(flag string) string { return "for " + listed(takers(flag), " and ") }

// byMethod words a default of each method, with those that agree together. A form has a %s for their names.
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
