package builtin

import (
	"reflect"

	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/optim"
)

// Resolve returns an optimiser with its default in place of each zero that stands for one. A frozen
// run's rate stays 0. A weight decay of 0 means none, but in a value that has nothing set.
func Resolve(o optim.Optimizer, classify, frozen bool) optim.Optimizer {
	given := reflect.Indirect(reflect.ValueOf(o))
	for _, named := range Methods {
		if m := named.Value; given.IsValid() && given.Type() == reflect.TypeOf(m.Optimizer) {
			zeros := map[string]float64{"Beta1": defaults.Beta1, "Beta2": defaults.Beta2, "Alpha": defaults.RMSPropAlpha, "Epsilon": defaults.Epsilon}
			if !frozen {
				zeros["LR"] = m.Rate(classify)
			}
			if given.IsZero() {
				zeros["WeightDecay"] = m.WeightDecay
			}
			return filled(given, zeros).Interface().(optim.Optimizer)
		}
	}
	return o
}

// filled returns a copy of a struct in which the named fields that it has, if they are 0, have their numbers.
func filled(given reflect.Value, zeros map[string]float64) reflect.Value {
	resolved := reflect.New(given.Type()).Elem()
	resolved.Set(given)
	for name, number := range zeros {
		if field := resolved.FieldByName(name); field.IsValid() && field.IsZero() {
			field.SetFloat(number)
		}
	}
	return resolved
}

// Rate returns the method's default rate for a task.
func (m Method) Rate(classify bool) float64 {
	if classify {
		return m.ClassifyRate
	}
	return m.RegressRate
}
