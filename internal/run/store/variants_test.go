package store

import (
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/run/store/migrate"
)

func TestOnlyGapsOfOneDefinitionAndUnitShareAName(t *testing.T) {
	encoders := map[string]string{
		"standardised": `{"version":2,"targets":[{"centre":3,"spread":2}]}`, "first": `{"version":1,"unit":100}`, "tens": `{"version":2,"unit":10}`,
	}
	for kinds, want := range map[string]string{
		"clean noisy":           "gap gap",
		"clean old-noisy":       "gap gap",
		"clean old-noisy noisy": "gap gap[definition=1] gap",
		"first first":           "gap gap",
		"first standardised":    "gap[definition=1] gap",
		"tens standardised":     "gap[target-unit=10] gap",
		"clean standardised":    "gap gap[regression]",
	} {
		var runs []map[string]Value
		var scales []Scale
		for kind := range strings.FieldsSeq(kinds) {
			values, h := map[string]Value{"gap": {}}, Header{Encoder: encoders[kind]}
			if h.Encoder == "" {
				h.Sizes.Classes = 2
			}
			if strings.HasSuffix(kind, "noisy") {
				values["clean_train_error"] = Value{}
			}
			if kind == "old-noisy" {
				values["gap"] = Value{Options: migrate.FirstDefinition}
			}
			runs, scales = append(runs, values), append(scales, ScaleOf(h))
		}
		Reconcile(runs, scales)
		var options, names []string
		for _, values := range runs {
			options = append(options, values["gap"].Options)
		}
		for _, o := range options {
			names = append(names, SeriesName("gap", o, len(slices.Compact(slices.Sorted(slices.Values(options))))))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("runs that are %s have %s, want %s", kinds, got, want)
		}
	}
}
