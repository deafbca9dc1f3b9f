package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/pacbayes"
)

// showCertificate prints a result. If the run was interrupted or diverged, it prints only the object for --json.
func (a *app) showCertificate(c certification, res *pacbayes.Result, err error, checked bool) error {
	a.progress.clear()
	o := emptyOutcome(c.config.Dir, c.notes, err)
	if err != nil {
		if a.json && o.Reason != "" {
			a.printJSON(o)
		}
		return settings.InPriorFlags(err)
	}
	if a.json {
		o.Reason = hooks.Completed
		o.Steps = res.Options.Steps
		o.Step = res.Options.Steps
		o.Notes = append(o.Notes, res.Notes...)
		for _, v := range res.Values {
			o.put(gengap.Record{Value: v})
			if v.Kind == measures.Certificate && v.Undefined == "" {
				o.Vacuous[v.Key] = res.Vacuous(v.Number)
			}
		}
		a.printJSON(o)
	} else {
		verdict{a.out, c.config, res}.write(a.extras.ModelName(c.config.Model), checked)
	}
	a.note(res.Notes...)
	return nil
}

// A verdict tells a person what was certified.
type verdict struct {
	out    *console
	config gengap.Config
	*pacbayes.Result
}

func (v verdict) value(key string) measures.Value {
	return v.Values[slices.IndexFunc(v.Values, func(value measures.Value) bool { return value.Key == key })]
}

// upperLimit formats a fraction as a percentage, rounded upward.
func upperLimit(x float64) string { return fmt.Sprintf("%.2f%%", math.Ceil(1e4*x)/100) }

func (v verdict) write(model string, checked bool) {
	set := v.config.Data
	verb, prior := "Certified", "at the initial weights, which saw no data"
	if checked {
		verb = "Checked the certificate of"
	}
	if seen := set.Train().Len() - set.Reserved(); seen > 0 {
		prior = "learnt on " + counted(seen, "row")
	}
	v.out.paragraph("", fmt.Sprintf("%s %s on %s, with a prior %s.", verb, model, set.Name(), prior))
	v.out.line("")
	v.out.definitions(v.errors())
	v.out.heading("The certificate's parts")
	v.out.definitions(v.parts())
	v.out.line("")
	text := fmt.Sprintf("With probability %.6g, the network that draws new weights for each prediction is wrong on at most %s of "+
		"new rows, drawn independently from the same distribution as the training rows.", 1-v.Delta-v.SampleDelta, upperLimit(v.Certificate()))
	if v.PriorOnTrust {
		text += " That holds only if the stored prior really never saw these rows, which --relearn checks."
	}
	if v.Vacuous(v.Certificate()) {
		text += " That is vacuous: guessing the commonest class does as well."
	}
	v.out.paragraph("", text)
	v.out.line("")
	v.out.line("Run folder: " + v.config.Dir)
}

func (v verdict) errors() (list []definition) {
	test := counted(v.config.Data.Test().IndependentLen(), "test row")
	for _, row := range []struct{ key, name, about string }{
		{"certificate", "certificate", "from the training rows alone"},
		{"test_set_bound", "test-set bound", "at the same confidence, from " + test},
		{"test_error", "test error", "of the randomised network"},
		{"mean_test_error", "mean network", "the test error of the posterior's mean, which is not certified"},
		{"baseline_error", "guessing", "the test error of always answering with the commonest class"},
	} {
		value := v.value(row.key)
		number := percent(gengap.Record{Value: value})
		switch {
		case value.Undefined != "":
			row.about = value.Undefined
		case value.Kind == measures.Certificate && v.Vacuous(value.Number):
			number = upperLimit(value.Number)
			row.about = row.about + "; vacuous: no better than guessing"
		case value.Kind == measures.Certificate:
			number = upperLimit(value.Number)
		case value.StdErr > 0:
			row.about += fmt.Sprintf(", ± %.2f", 100*value.StdErr)
		}
		list = append(list, definition{fmt.Sprintf("%-14s %9s", row.name, number), row.about})
	}
	return list
}

func (v verdict) parts() []definition {
	priors := "1"
	if v.LogPriors > 0 {
		priors = fmt.Sprintf("%s tried", grouped(v.Options.Priors))
		if v.Options.FitSigma {
			priors += ", times the choices of standard deviations"
		}
		priors += fmt.Sprintf(": %.1f nats", v.LogPriors)
	}
	return []definition{
		{"rows", grouped(v.Rows) + " that the prior never saw"},
		{"sampled error", fmt.Sprintf("%.2f%% in %s, so at most %s", 100*v.SampledError(), counted(v.Draws, "draw"), upperLimit(v.ErrorLimit()))},
		{"KL divergence", fmt.Sprintf("%.1f nats", v.KL)},
		{"priors", priors},
		{"estimates", grouped(v.Options.Estimates)},
	}
}
