package builtin

import (
	"reflect"

	"github.com/gengap/gengap/optim"
)

// A Method is an optimiser with its defaults, which are the same from Go and from flags.
type Method struct {
	Optimizer                              optim.Optimizer // its zero value
	ClassifyRate, RegressRate, WeightDecay float64

	// edit calls change with the fields of a copy of o, and returns that copy.
	edit func(o optim.Optimizer, change func(fields)) optim.Optimizer
}

// A Field is a number that some optimisers have.
type Field int

// The fields. Each has a flag, which the optimisers that list it take.
const (
	LR Field = iota
	WeightDecay
	Momentum
	Beta1
	Beta2
	Alpha
	Epsilon
)

type fields map[Field]*float64

// Methods are the values of --optim, the default first.
var Methods = []Named[Method]{
	{"sgd", method(Method{ClassifyRate: 0.05, RegressRate: 0.01}, func(o *optim.SGD) fields {
		return fields{LR: &o.LR, WeightDecay: &o.WeightDecay, Momentum: &o.Momentum}
	})},
	{"adam", method(Method{ClassifyRate: 0.001, RegressRate: 0.001}, adamFields)},
	{"adamw", method(Method{ClassifyRate: 0.001, RegressRate: 0.001, WeightDecay: 0.01}, func(o *optim.AdamW) fields {
		return adamFields((*optim.Adam)(o))
	})},
	{"rmsprop", method(Method{ClassifyRate: 0.01, RegressRate: 0.01}, func(o *optim.RMSProp) fields {
		return fields{LR: &o.LR, WeightDecay: &o.WeightDecay, Momentum: &o.Momentum, Alpha: &o.Alpha, Epsilon: &o.Epsilon}
	})},
}

func adamFields(o *optim.Adam) fields {
	return fields{LR: &o.LR, WeightDecay: &o.WeightDecay, Beta1: &o.Beta1, Beta2: &o.Beta2, Epsilon: &o.Epsilon}
}

// method completes the Method of the optimiser O, given where its fields are.
func method[O optim.Optimizer](m Method, fieldsOf func(*O) fields) Method {
	m.Optimizer = *new(O)
	m.edit = func(o optim.Optimizer, change func(fields)) optim.Optimizer {
		duplicate := o.(O)
		change(fieldsOf(&duplicate))
		return duplicate
	}
	return m
}

// MethodOf returns the Method of an optimiser. For a type that is not listed, it has no fields and no defaults.
func MethodOf(o optim.Optimizer) Method {
	for _, m := range Methods {
		if reflect.TypeOf(m.Value.Optimizer) == reflect.TypeOf(o) {
			return m.Value
		}
	}
	return Method{edit: func(o optim.Optimizer, _ func(fields)) optim.Optimizer { return o }}
}

// Has reports whether an optimiser has a field.
func Has(o optim.Optimizer, f Field) bool { return Get(With(o, f, 1), f) == 1 }

// Get returns a field of an optimiser, or 0 if it has no such field.
func Get(o optim.Optimizer, f Field) (x float64) {
	MethodOf(o).edit(o, func(all fields) {
		if all[f] != nil {
			x = *all[f]
		}
	})
	return x
}

// With returns an optimiser with a field set, or as it is if it has no such field.
func With(o optim.Optimizer, f Field, x float64) optim.Optimizer {
	return MethodOf(o).edit(o, func(all fields) {
		if all[f] != nil {
			*all[f] = x
		}
	})
}
