package settings

import (
	"cmp"
	"errors"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

var averages = []string{"swa", "ema", none}

func swaOptions(a *optim.SWA) options {
	return options{
		{"from-step", whole(&a.FromStep, 1)}, {"from-epoch", whole(&a.FromEpoch, 1)},
		{"every-steps", whole(&a.EverySteps, 1)}, {"every-epochs", whole(&a.EveryEpochs, 1)},
	}
}

func emaOptions(a *optim.EMA) options {
	return options{{"decay", number(&a.Decay, inside01)}, {"from-step", whole(&a.FromStep, 1)}, {"from-epoch", whole(&a.FromEpoch, 1)}}
}

func (r *Run) averageFlag() Flag {
	return Flag{Name: "average", Arg: "HOW", value: orNone(binding{r.setAverage, r.takeAverage}), Words: averages,
		check: r.checkAverage, canonical: r.canonicalAverage, aliases: "swa ema",
		Help: "make the run's network an average of its iterates: swa[:from-epoch=N,every-epochs=N] (also with from-step= and every-steps=; " +
			"default every step of the last quarter), ema[:decay=" + textOf(defaults.EMADecay) + ",from-epoch=N] or none"}
}

func (r *Run) setAverage(text string) (err error) {
	switch p := phraseOf(text); p.name {
	case "swa":
		var a optim.SWA
		err = p.read(swaOptions(&a))
		r.Config.Average = a
	case "ema":
		var a optim.EMA
		err = p.read(emaOptions(&a))
		r.Config.Average = a
	default:
		err = Unknown("average", p.name, averages)
	}
	return err
}

func (r *Run) takeAverage() (text string) {
	switch a := r.Config.Average.(type) {
	case optim.SWA:
		text = phraseFor("swa", a, swaOptions)
	case optim.EMA:
		text = phraseFor("ema", a, emaOptions)
	}
	if text != "" {
		r.Config.Average = nil
	}
	return text
}

func (r *Run) checkAverage() error {
	if r.Config.Average != nil && r.Config.KeepTrajectory {
		return errors.New("does not go with --keep-trajectory; the same run without it has the same iterates")
	}
	return nil
}

func (r *Run) canonicalAverage(s measures.Setup) {
	r.Config.Average = builtin.SpanningAverage(r.Config.Average, s.Steps)
	if a, ok := r.Config.Average.(optim.EMA); ok {
		a.Decay = cmp.Or(a.Decay, defaults.EMADecay)
		r.Config.Average = a
	}
}
