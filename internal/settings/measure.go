package settings

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
)

// A Request is what one --measure asks for.
type Request struct {
	Measures []measures.Measure
	When     hooks.Schedule
}

var presets = catalog.Presets()

// requestOf returns what a hook asks for, if hooks.Measure made it.
func requestOf(h hooks.Hook) (r Request, ok bool) {
	if !sameType(h, hooks.Measure(hooks.AtEnd())) {
		return r, false
	}
	plan, err := h.(hooks.Planner).Plan(measures.Setup{})
	return Request{plan.Measures, plan.When}, err == nil
}

// MeasuresOf returns the measures of a hook that only measures, and nil for any other hook.
func MeasuresOf(h hooks.Hook) []measures.Measure {
	request, _ := requestOf(h)
	return request.Measures
}

// measures binds the requests. A run without any has to say so, or it would get the default preset.
func (r *Run) measures() binding {
	taken := false
	return binding{r.addRequest, func() string {
		text := r.takeMeasure()
		if text == "" && !taken && len(r.Measures) == 0 {
			text = none
		}
		taken = true
		return text
	}}
}

func (r *Run) addRequest(text string) error {
	request := Request{When: hooks.AtEnd()}
	text, err := cutWhen(text, &request.When)
	if err != nil {
		return err
	}
	request.Measures, err = r.measuresOf(phraseOf(text))
	if len(request.Measures) > 0 {
		r.Measures = append(r.Measures, request)
	}
	return err
}

func (r *Run) measuresOf(p phrase) ([]measures.Measure, error) {
	if members, ok := catalog.Preset(p.name); ok {
		if len(members) == 0 && p.name != none {
			r.Notes = append(r.Notes, fmt.Sprintf("The preset %s holds no measure in this build.", p.name))
		}
		return members, p.read(nil)
	}
	entry, ok := r.extras.Entry(p.name)
	if !ok {
		return nil, Unknown("measure", p.name, r.extras.requestNames())
	}
	var alias, rows string
	m, err := varied(entry.Measure, p, commonOptions(&alias, &rows))
	if alias != "" {
		m = measures.As(alias, m)
	}
	if rows != "" && err == nil && entry.Kind != measures.Plain {
		err = fmt.Errorf("%s is a %s, whose theorem is about the training rows, so it cannot be taken on others", p.name, entry.Kind)
	}
	if rows != "" {
		m = measures.On(rows, m)
	}
	return []measures.Measure{m}, err
}

func aliasOption(alias *string) options { return options{{"as", scalar(alias, parseName)}} }

// commonOptions are those that every measure of a network has.
func commonOptions(alias, rows *string) options {
	return append(aliasOption(alias), options{{"on", scalar(rows, parseName)}}...)
}

// takeMeasure takes the first request if that is a preset, and otherwise its first measure.
func (r *Run) takeMeasure() string {
	r.Measures = slices.DeleteFunc(slices.Clone(r.Measures), func(q Request) bool { return len(q.Measures) == 0 })
	if len(r.Measures) == 0 {
		return ""
	}
	first := &r.Measures[0]
	when := first.When
	when.End = false // every measure is taken at the end too
	at := takeWhen(&when)
	if !isZero(when) {
		first.Measures = nil // so that the schedule is what is left over
		return ""
	}
	for _, name := range presets {
		if members, _ := catalog.Preset(name); reflect.DeepEqual(members, first.Measures) {
			first.Measures = nil
			return name + at
		}
	}
	text := r.extras.measurePhrase(first.Measures[0])
	if text == "" {
		return ""
	}
	first.Measures = first.Measures[1:]
	return text + at
}

// measurePhrase returns the phrase that gives a measure, or "" if none does.
func (e Extras) measurePhrase(m measures.Measure) string {
	var alias, rows string
	if held, ok := m.(interface{ Unwrap() measures.Measure }); ok && sameType(m, measures.On("", nil)) {
		_, rows = measures.CutOn(m.Name())
		m = held.Unwrap()
	}
	if renamed, ok := m.(interface{ Unwrap() measures.Measure }); ok && sameType(m, measures.As("", nil)) {
		alias = m.Name()
		m = renamed.Unwrap()
	}
	for _, entry := range e.Entries() {
		if sameType(entry.Measure, m) && entry.Measure.Name() == m.Name() {
			if text := variedPhrase(m.Name(), m, entry.Measure, commonOptions(&alias, &rows)); alias+rows == "" {
				return text
			}
		}
	}
	return ""
}
