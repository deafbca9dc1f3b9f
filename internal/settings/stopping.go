package settings

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/measures/topology"
)

// stopper binds the hooks of one flag among the run's stoppers. text returns "" for a hook that the flag cannot give.
func (r *Run) stopper(parse func(text string) (hooks.Hook, error), text func(hooks.Hook) string) binding {
	return binding{
		set: func(text string) error {
			h, err := parse(text)
			r.stoppers = append(r.stoppers, h)
			return err
		},
		take: func() string {
			for i, h := range r.stoppers {
				if text := text(h); text != "" {
					r.stoppers = slices.Concat(r.stoppers[:i], r.stoppers[i+1:])
					return text
				}
			}
			return ""
		},
	}
}

// cutCheck is cutWhen for a hook that stops a run.
func cutCheck(text string, when *hooks.Schedule) (string, error) {
	text, err := cutWhen(text, when)
	if err == nil && when.End {
		err = errors.New("a check at the end stops nothing")
	}
	return text, err
}

func plateauOptions(p *hooks.Plateau) options {
	return options{{"key", verbatim(&p.Key)}, {"change", number(&p.Change, positive)}}
}

func parseUntil(text string) (hooks.Hook, error) {
	var when hooks.Schedule
	text, err := cutCheck(text, &when)
	if err != nil {
		return nil, err
	}
	if p := phraseOf(text); p.name == "plateau" {
		plateau := hooks.Plateau{When: when}
		err = p.read(plateauOptions(&plateau))
		return plateau, err
	}
	until, err := parseLevel(text)
	until.When = when
	return until, err
}

func untilText(h hooks.Hook) string {
	var text, at string
	switch h := h.(type) {
	case hooks.Plateau:
		at = takeWhen(&h.When)
		text = phraseFor("plateau", h, plateauOptions)
	case hooks.Until:
		at = takeWhen(&h.When)
		h.Key = cmp.Or(h.Key, "train_error")
		text = scalar(&h, parseLevel).take()
	}
	if text == "" || strings.Contains(text, "@") {
		return ""
	}
	return text + at
}

var levelPattern = regexp.MustCompile(`^\s*([^\s<>=:]+)\s*([<>]?=)\s*(\S+)\s*$`)

// parseLevel reads KEY<=X or KEY>=X. It also reads KEY=X if the key is an error or a loss, which are to fall.
func parseLevel(text string) (u hooks.Until, err error) {
	parts := levelPattern.FindStringSubmatch(text)
	if parts == nil {
		return u, fmt.Errorf("write train_error=0, 'KEY<=X' or 'KEY>=X' (in quotes, for the shell), or plateau%s",
			fault.Suggest(phraseOf(text).name, []string{"plateau"}))
	}
	key, accuracy := asError(parts[1])
	relation, levels := parts[2], finite
	switch {
	case strings.HasSuffix(key, "_error"):
		levels = fraction
	case strings.HasSuffix(key, "_loss"):
		levels = notNegative
	case relation == "=":
		return u, fmt.Errorf("say whether %s is to fall or to rise: '%[1]s<=%s' or '%[1]s>=%[2]s'", key, parts[3])
	}
	level, err := levels.parse(parts[3])
	if err != nil {
		return u, fmt.Errorf("the level: %w", err)
	}
	if accuracy {
		return hooks.Until{Key: key, Level: complement(level), Above: relation == "<="}, nil
	}
	return hooks.Until{Key: key, Level: level, Above: relation == ">="}, nil
}

func levelText(u hooks.Until) string {
	relation := "<="
	if u.Above {
		relation = ">="
	} else if strings.HasSuffix(u.Key, "_error") || strings.HasSuffix(u.Key, "_loss") {
		relation = "="
	}
	return u.Key + relation + textOf(u.Level)
}

// asError returns the key of the error that an accuracy's key stands for.
func asError(key string) (recorded string, accuracy bool) {
	for _, split := range []string{"train", "test", "validation", "clean_train"} {
		if key == split+"_accuracy" {
			return split + "_error", true
		}
	}
	return key, false
}

// complement returns 1 − x in decimal, so that an error of exactly 0.1 meets an
// accuracy of 0.9; in binary, 1 − 0.9 is a little less.
func complement(x float64) float64 {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	rest, _ := exact.Sub(big.NewRat(1, 1), exact).Float64()
	return rest
}

// waitOptions are those of both kinds of patience.
func waitOptions(h *hooks.Patience) options {
	return options{{"change", number(&h.MinChange, notNegative)}, {"burn-in", whole(&h.BurnIn, 0)}}
}

func patienceOptions(h *hooks.Patience) options {
	return slices.Concat(options{{"key", verbatim(&h.Key)}}, waitOptions(h), options{{"maximise", toggle(&h.Maximise)}})
}

// parseChecks reads N[:key=value,…][@WHEN].
func parseChecks(text string, optionsOf func(*hooks.Patience) options) (h hooks.Patience, err error) {
	text, err = cutCheck(text, &h.When)
	if err != nil {
		return h, err
	}
	p := phraseOf(text)
	if Count(&h.Checks, p.name) != nil {
		return h, errors.New("begin with the number of checks to wait, 1 or more, as in 5 or 5:change=0.001")
	}
	err = p.read(optionsOf(&h))
	return h, err
}

func checksText(h hooks.Patience) string {
	h.Checks = cmp.Or(h.Checks, defaults.PatienceChecks)
	checks, at := whole(&h.Checks, 1).take(), takeWhen(&h.When)
	if text := phraseFor(checks, h, patienceOptions); text != "" {
		return text + at
	}
	return ""
}

func parsePatience(text string) (hooks.Hook, error) {
	h, err := parseChecks(text, patienceOptions)
	if key, accuracy := asError(h.Key); accuracy {
		h.Key, h.Maximise = key, false
	}
	return h, err
}

func patienceText(h hooks.Hook) string {
	p, ok := h.(hooks.Patience)
	if _, accuracy := asError(p.Key); !ok || accuracy { // the flag would watch the error instead
		return ""
	}
	return checksText(p)
}

func parsePersistencePatience(text string) (hooks.Hook, error) {
	h, err := parseChecks(text, waitOptions)
	return topology.EarlyStopping{Checks: h.Checks, BurnIn: h.BurnIn, MinChange: h.MinChange, When: h.When}, err
}

func persistencePatienceText(h hooks.Hook) string {
	s, ok := h.(topology.EarlyStopping)
	if !ok {
		return ""
	}
	return checksText(hooks.Patience{Checks: s.Checks, BurnIn: s.BurnIn, MinChange: s.MinChange, When: s.When})
}

func (r *Run) stopsBy(kind hooks.Hook) bool {
	return slices.ContainsFunc(r.stoppers, func(h hooks.Hook) bool { return sameType(h, kind) })
}

func (r *Run) checkThenSteps() error {
	if r.Config.ThenSteps > 0 && !r.stopsBy(hooks.Until{}) && !r.stopsBy(hooks.Plateau{}) {
		return fmt.Errorf("needs --%suntil, the condition that they follow", r.prefix)
	}
	return nil
}

func (r *Run) checkOnePatience() error {
	if r.stopsBy(hooks.Patience{}) && r.stopsBy(topology.EarlyStopping{}) {
		return fmt.Errorf("cannot go with --%spatience, as each keeps its own best weights", r.prefix)
	}
	return nil
}
