package builtin

import (
	"cmp"
	"reflect"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// DefaultModel returns the model of a run that names none.
// Tokens need an embedding, as their numbers mean nothing.
func DefaultModel(tokens bool) nn.Layer {
	if tokens {
		return models.Transformer{}
	}
	return models.MLP(64, 64)
}

// DefaultLoss returns the loss of a run that names none.
func DefaultLoss(classify bool) nn.Loss {
	if classify {
		return nn.CrossEntropy{}
	}
	return nn.SquaredError{}
}

// Resolve returns an optimiser with its default in place of each zero that stands for one. A frozen
// run's rate stays 0. A weight decay of 0 means none, except in a value that has no field set.
func Resolve(o optim.Optimizer, classify, frozen bool) optim.Optimizer {
	value := reflect.Indirect(reflect.ValueOf(o))
	if !value.IsValid() {
		return o
	}
	if plain, ok := value.Interface().(optim.Optimizer); ok {
		o = plain // a pointer to an optimiser is one too
	}
	m := MethodOf(o)
	if m.Optimizer == nil {
		return o
	}
	zeros := map[Field]float64{Beta1: defaults.Beta1, Beta2: defaults.Beta2, Alpha: defaults.RMSPropAlpha, Epsilon: defaults.Epsilon}
	zeros[Momentum] = m.Momentum
	switch {
	case frozen:
	case classify:
		zeros[LR] = m.ClassifyRate
	default:
		zeros[LR] = m.RegressRate
	}
	if value.IsZero() {
		zeros[WeightDecay] = m.WeightDecay
	}
	for f, x := range zeros {
		o = With(o, f, cmp.Or(Get(o, f), x))
	}
	return o
}

// ResolvedRecipe returns a set's recipe with a number in place of each zero that stood for one, as a run stores it.
func ResolvedRecipe(set *data.Set) data.Recipe {
	r := set.Recipe()
	r.Options.Version = cmp.Or(r.Options.Version, data.Version)
	if !set.HasOwnTestRows() {
		r.Options.TestShare = cmp.Or(r.Options.TestShare, defaults.TestShare)
	}
	return r
}

// PlainRecipe undoes ResolvedRecipe for the numbers that are still the defaults.
func PlainRecipe(r data.Recipe) data.Recipe {
	if r.Options.Version == data.Version {
		r.Options.Version = 0
	}
	if r.Options.TestShare == defaults.TestShare {
		r.Options.TestShare = 0
	}
	return r
}
