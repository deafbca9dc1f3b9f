package builtin

import (
	"reflect"

	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/optim"
)

// A Method is an optimiser with its defaults, which are the same from Go and from flags.
type Method struct {
	Optimizer                              optim.Optimizer // its zero value
	ClassifyRate, RegressRate, WeightDecay float64
	Momentum                               float64 // what a zero stands for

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
	{"muon", method(Method{ClassifyRate: 0.02, RegressRate: 0.02, Momentum: defaults.MuonMomentum}, func(o *optim.Muon) fields {
		return fields{LR: &o.LR, WeightDecay: &o.WeightDecay, Momentum: &o.Momentum}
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

// MethodOf returns the Method of an optimiser. A user's has no defaults, and has those of the OwnFields that it declares.
func MethodOf(o optim.Optimizer) Method {
	for _, m := range Methods {
		if reflect.TypeOf(m.Value.Optimizer) == reflect.TypeOf(o) {
			return m.Value
		}
	}
	return Method{edit: editOwn}
}

// OwnFields are the names of the fields that flags set in a user's optimiser, if they are of type float64.
var OwnFields = map[Field]string{LR: "LR", WeightDecay: "WeightDecay", Momentum: "Momentum"}

func editOwn(o optim.Optimizer, change func(fields)) optim.Optimizer {
	value := reflect.Indirect(reflect.ValueOf(o))
	if value.Kind() != reflect.Struct {
		return o
	}
	duplicate, all := reflect.New(value.Type()), fields{}
	duplicate.Elem().Set(value)
	for f, name := range OwnFields {
		// A field behind an embedded pointer would be shared with o, so only those that lie in the copy count.
		if declared, ok := value.Type().FieldByName(name); ok && liesWithin(value.Type(), declared.Index) {
			all[f], _ = duplicate.Elem().FieldByIndex(declared.Index).Addr().Interface().(*float64)
		}
	}
	change(all)
	if reflect.TypeOf(o).Kind() != reflect.Pointer {
		duplicate = duplicate.Elem()
	}
	return duplicate.Interface().(optim.Optimizer)
}

func liesWithin(t reflect.Type, index []int) bool {
	return len(index) == 0 || t.Kind() == reflect.Struct && liesWithin(t.Field(index[0]).Type, index[1:])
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
