package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
)

func (a *app) measures() *cobra.Command {
	return &cobra.Command{
		Use: "measures [NAME]", Args: arguments, ValidArgsFunction: completeArguments(complete(a.extras.MeasureNames(), false)),
		Short: "List the measures, or explain one",
		Long:  "Lists the measures and presets that --measure takes, or gives one measure's formula, options, kind, cost and paper.",
		Example: `gengap measures
gengap measures ph_dim`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				a.listMeasures()
				return nil
			}
			return a.explainMeasure(args[0])
		},
	}
}

// An explanation is the JSON of an entry.
type explanation struct {
	Name    string            `json:"name"`
	Family  string            `json:"family"`
	Kind    measures.Kind     `json:"kind"`
	Summary string            `json:"summary"`
	Formula string            `json:"formula"`
	Options map[string]string `json:"options"`
	Cost    string            `json:"cost"`
	Paper   string            `json:"paper"`
	Caveat  string            `json:"caveat"`
}

func explain(e catalog.Entry) explanation {
	options := map[string]string{}
	for _, o := range settings.Options(e.Measure) {
		options[o.Name] = o.Help
	}
	return explanation{e.Measure.Name(), e.Family, e.Kind, e.Summary, e.Formula, options, e.Cost, e.Paper, e.Caveat}
}

var kinds = map[measures.Kind]string{
	measures.Plain:       "a number to correlate with the gap",
	measures.BoundTerm:   "a theorem's expression, without a part that cannot be computed",
	measures.Certificate: "a bound that holds with a stated probability, every constant included",
}

// presetMembers returns the names of each preset's measures.
func presetMembers() map[string][]string {
	members := map[string][]string{}
	for _, preset := range catalog.Presets() {
		ms, _ := catalog.Preset(preset)
		names := []string{}
		for _, m := range ms {
			names = append(names, m.Name())
		}
		members[preset] = slices.Compact(names)
	}
	return members
}

func (a *app) listMeasures() {
	entries := map[string]explanation{}
	members := presetMembers()
	var list, presets []definition
	for _, e := range a.extras.Entries() {
		entries[e.Measure.Name()] = explain(e)
		list = append(list, definition{e.Measure.Name(), fmt.Sprintf("%s (%s; %s)", e.Summary, e.Family, e.Kind)})
	}
	if a.json {
		a.printJSON(map[string]any{"measures": entries, "presets": members})
		return
	}
	for _, preset := range catalog.Presets() {
		text := strings.Join(members[preset], ", ")
		if text == "" {
			text = "no measure"
		}
		presets = append(presets, definition{preset, text})
	}
	a.out.paragraph("", "Ask for these with --measure NAME[:key=value,…][@WHEN]. 'gengap measures NAME' explains one.")
	a.out.heading("Measures")
	a.out.definitions(list)
	a.out.heading("Presets")
	a.out.definitions(presets)
}

func (a *app) explainMeasure(name string) error {
	e, ok := a.extras.Entry(name)
	switch {
	case slices.Contains(catalog.Presets(), name):
		a.listMeasures()
		return nil
	case !ok:
		return settings.Unknown("measure", name, a.extras.MeasureNames())
	case a.json:
		a.printJSON(explain(e))
		return nil
	}
	a.out.paragraph(name+": ", e.Summary)
	for _, part := range []definition{
		{"Kind", fmt.Sprintf("%s: %s", e.Kind, kinds[e.Kind])},
		{"Formula", e.Formula}, {"Cost", e.Cost}, {"How it can mislead", e.Caveat}, {"Paper", e.Paper},
	} {
		if part.text != "" {
			a.out.heading(part.term)
			a.out.paragraph("  ", part.text)
		}
	}
	var options []definition
	for _, o := range settings.Options(e.Measure) {
		options = append(options, definition{o.Name, o.Help})
	}
	if e.Kind == measures.Plain {
		options = append(options, definition{"on", "take it on held-out rows: validation, test, or a name given to --also-test"})
	}
	a.out.heading("Options")
	a.out.definitions(append(options, definition{"as", "another name for its keys, so that it can be computed twice with different options"}))
	return nil
}
