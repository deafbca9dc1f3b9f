package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/measures/topology"
)

var hookTypes = []any{
	hooks.Measure(hooks.AtEnd()), hooks.Until{}, hooks.Plateau{}, hooks.Patience{}, measures.As("", nil), measures.IfApplicable(nil),
	gengap.TensorBoard{},
}

// requestOf returns what a hook that only measures asks for.
func requestOf(h hooks.Hook) (r Request, ok bool) {
	if !sameType(h, hookTypes[0]) {
		return r, false
	}
	plan, err := h.(hooks.Planner).Plan(measures.Setup{})
	return Request{plan.Measures, plan.When}, err == nil
}

// describeHooks gives the same for lists that differ only in their order, or in how measures are grouped.
func describeHooks(hs []hooks.Hook) []any {
	var described []any
	for _, h := range hs {
		if until, ok := h.(hooks.Until); ok {
			until.Key = cmp.Or(until.Key, "train_error")
			h = until
		}
		request, ok := requestOf(h)
		if !ok {
			described = append(described, spec.Typed(h))
		}
		for _, m := range request.Measures {
			described = append(described, spec.Typed(hooks.Measure(request.When, m)))
		}
	}
	slices.SortFunc(described, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return described
}

func whenText(s hooks.Schedule) string {
	switch {
	case s.Steps > 0:
		return fmt.Sprint(s.Steps)
	case s.Epochs == 1:
		return "epoch"
	case s.Epochs > 1:
		return fmt.Sprint(s.Epochs, "epochs")
	}
	return "end"
}

// at writes the @WHEN of a schedule that is not the default.
func at(s hooks.Schedule) string {
	return strings.TrimSuffix("@"+whenText(s), "@end")
}

func (w writer) hooks(hs []hooks.Hook) {
	for _, h := range hs {
		switch h := h.(type) {
		case gengap.TensorBoard:
			w.add("tensorboard", true)
		case hooks.Until:
			w.add("until", levelText(h)+at(h.When))
		case hooks.Plateau:
			w.add("until", phraseText("plateau", "key", h.Key, "change", h.Change)+at(h.When))
		case hooks.Patience:
			w.add("patience", phraseText(fmt.Sprint(h.Checks), "key", h.Key, "change", h.MinChange, "burn-in", h.BurnIn, "maximise", h.Maximise)+at(h.When))
		case topology.EarlyStopping:
			w.add("persistence-patience", phraseText(fmt.Sprint(h.Checks), "change", h.MinChange, "burn-in", h.BurnIn)+at(h.When))
		default:
			if request, ok := requestOf(h); ok {
				w.measures(request)
			}
		}
	}
	switch asked := w.values["measure"].Texts; {
	case len(asked) == 0:
		w.put("measure", none)
	case slices.Equal(asked, []string{"default"}):
		delete(w.values, "measure")
	}
}

func levelText(u hooks.Until) string {
	key, relation := cmp.Or(u.Key, "train_error"), "<="
	if u.Above {
		relation = ">="
	} else if strings.HasSuffix(key, "_error") || strings.HasSuffix(key, "_loss") {
		relation = "="
	}
	return key + relation + textOf(u.Level)
}

func (w writer) measures(r Request) {
	for _, name := range presets {
		if members, _ := catalog.Preset(name); len(members) > 0 && reflect.DeepEqual(members, r.Measures) {
			w.put("measure", name+at(r.When))
			return
		}
	}
	for _, m := range r.Measures {
		var alias string
		if sameType(m, measures.As("", nil)) {
			alias = m.Name()
			m, _ = reflect.ValueOf(m).FieldByName("Inner").Interface().(measures.Measure)
		}
		for _, entry := range w.extras.Entries() {
			if sameType(entry.Measure, m) && entry.Measure.Name() == m.Name() {
				w.put("measure", phraseText(m.Name(), append(changes(m, entry.Measure), "as", alias)...)+at(r.When))
			}
		}
	}
}
