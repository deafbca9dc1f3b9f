package settings

import (
	"slices"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// updateFlags are those that shape an update.
func (r *Run) updateFlags() []Flag {
	flags := []Flag{
		{Name: "optim", Arg: "NAME", Default: methods[0].name, value: binding{r.setMethod, r.takeMethod}, Words: methods.names(), aliases: "optimizer optimiser",
			Help: "the optimiser: " + either(methods.names()) + " (default sgd; but a table is trained by adam at " + textOf(defaults.TableRate) +
				" with weight decay and a cosine schedule, unless a flag from here to --noise is given)"},
		{Name: "lr", Arg: "X", value: r.rate(), canonical: r.canonicalRate, alwaysPrinted: true, aliases: "learningrate",
			Help: "the learning rate (default " + defaultRates() + "); 0 freezes the weights"},
		r.hyperparameter(builtin.Momentum, belowOne, Flag{Name: "momentum", Arg: "X",
			Help: "the momentum"}),
		{Name: "nesterov", value: r.nesterov(), check: r.checkNesterov,
			Help: "use Nesterov momentum, for sgd"},
		{Name: "weight-decay", Arg: "X", value: r.weightDecay(), aliases: "wd",
			Help: "the weight decay, as PyTorch defines it (default " + defaultDecays() + ")"},
		r.hyperparameter(builtin.Beta1, inside01, Flag{Name: "beta1", Arg: "X", Default: textOf(defaults.Beta1),
			Help: "the decay of the gradient's running mean"}),
		r.hyperparameter(builtin.Beta2, inside01, Flag{Name: "beta2", Arg: "X", Default: textOf(defaults.Beta2),
			Help: "the decay of the gradient's running mean square"}),
		r.hyperparameter(builtin.Alpha, inside01, Flag{Name: "rmsprop-alpha", Arg: "X", Default: textOf(defaults.RMSPropAlpha), aliases: "alpha",
			Help: "the decay of the gradient's running mean square"}),
		r.hyperparameter(builtin.Epsilon, positive, Flag{Name: "epsilon", Arg: "X", Default: textOf(defaults.Epsilon), aliases: "eps",
			Help: "added to the update's denominator"}),
		r.scheduleFlag(),
		r.warmUpFlag(),
		{Name: "clip", Arg: "NORM", value: orNone(number(&r.Config.Clip, clipping)),
			Help: "clip each gradient to this norm, or none"},
		{Name: "noise", Arg: "NOISE", Repeatable: true, value: orNone(noise(&r.Config.Noise)), Words: slices.Concat(noises, []string{none}),
			canonical: r.canonicalNoise,
			Help:      "noise added to the weights after each update: gaussian:sigma=X, stable:alpha=A,sigma=X[,isotropic][,LAYER=A] or none"},
	}
	for i := range flags {
		flags[i].shapesUpdate = true
	}
	return flags
}
