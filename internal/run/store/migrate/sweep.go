package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SweepSettings returns the flags of a run in a sweep that was begun in format 1, with that format's
// defaults written out where today's differ. The run then trains as it did, and keeps its name.
func SweepSettings(flags map[string][]string) map[string][]string {
	pinned := map[string][]string{"optim": {"sgd"}, "last-batch": {"keep"}, "data-version": {"1"}}
	if !slices.ContainsFunc([]string{"epochs", "steps", "until", "patience", "persistence-patience"}, func(name string) bool {
		return slices.ContainsFunc(flags[name], func(text string) bool { return text != "none" })
	}) {
		pinned["epochs"] = []string{"10"}
	}
	maps.Copy(pinned, flags)
	if measures := slices.Clone(flags["measure"]); measures != nil {
		for i, text := range measures {
			measures[i] = withFirstRows(text)
		}
		pinned["measure"] = measures
	}
	return pinned
}

// withFirstRows writes out the rows of a sampled measure, in a text of the form NAME[:OPTIONS][@WHEN].
func withFirstRows(text string) string {
	measure, when, scheduled := strings.Cut(text, "@")
	name, options, _ := strings.Cut(measure, ":")
	if !slices.Contains(sampledMeasures, strings.TrimSpace(name)) || strings.Contains(options, "rows") {
		return text
	}
	text = strings.TrimSuffix(fmt.Sprintf("%s:rows=%d,%s", name, firstRows, options), ",")
	if scheduled {
		text += "@" + when
	}
	return text
}
