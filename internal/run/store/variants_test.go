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

func TestALossOnFurtherTestRowsIsMarkedByItsUnit(t *testing.T) {
	var runs []map[string]Value
	for range 2 {
		runs = append(runs, map[string]Value{"test_loss/more": {Options: "rows=3"}, "test_rmse/more": {Options: "rows=3"}})
	}
	Reconcile(runs, []Scale{ScaleOf(Header{Encoder: `{"version":2,"unit":10}`}), {regression: true}})
	for i, want := range []string{"rows=3,target-unit=10", "rows=3"} {
		if runs[i]["test_loss/more"].Options != want || runs[i]["test_rmse/more"].Options != "rows=3" {
			t.Errorf("got %+v, want a loss with %s", runs[i], want)
		}
	}
}
