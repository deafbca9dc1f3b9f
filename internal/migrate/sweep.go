package migrate

import (
	"maps"
	"slices"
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
	return pinned
}
