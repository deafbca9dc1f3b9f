package sweep

import (
	"math"
	"testing"

	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/run/store"
)

// withoutBaselines returns a finished run as format 1 stored it, with a detail of one key if the table has a name.
func withoutBaselines(t *testing.T, numbers map[string]float64, key string, table store.Table) Run {
	t.Helper()
	r := Run{Dir: t.TempDir(), Values: map[string]Value{}}
	for key, number := range numbers {
		r.Values[key] = Value{Key: key, Number: number}
	}
	if table.Name != "" {
		if err := store.Folder(r.Dir).WriteDetails([]store.Details{{Key: key, Tables: []store.Table{table}}}); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestAClassifierWithoutBaselinesIsJudgedSafely(t *testing.T) {
	// Of 1000 test rows 20 are in class 1, and so many of those are found.
	rare := func(found float64) store.Table {
		rows := 3
		if found == 0 {
			rows = 2
		}
		return store.Table{Name: detail.Confusion, Facts: map[string]float64{"rows": 1000}, Columns: []store.Column{
			{Name: "true", Numbers: []float64{0, 1, 1}[:rows]}, {Name: "predicted", Numbers: []float64{0, 0, 1}[:rows]},
			{Name: "rows", Numbers: []float64{980, 20 - found, found}[:rows]},
		}}
	}
	for name, c := range map[string]struct {
		classes   int
		numbers   map[string]float64
		confusion store.Table
		want      bool
	}{
		"above 0.9 × 0.9":                  {10, map[string]float64{"train_error": 0.82}, store.Table{}, true},
		"below it":                         {10, map[string]float64{"train_error": 0.80}, store.Table{}, false},
		"true labels under heavy noise":    {10, map[string]float64{"train_error": 0.82, "clean_train_error": 0.1}, store.Table{}, false},
		"a constant beside a rare class":   {2, map[string]float64{"train_error": 0.019}, rare(0), true},
		"it fits the training rows alone":  {2, map[string]float64{"train_error": 0.002}, rare(0), false},
		"far worse than the constant":      {2, map[string]float64{"train_error": 0.1}, rare(5), true},
		"within the test rows' noise":      {2, map[string]float64{"train_error": 0.025}, rare(5), false},
		"noise evens the training classes": {2, map[string]float64{"train_error": 0.1, "clean_train_error": 0.01}, rare(5), false},
	} {
		r := withoutBaselines(t, c.numbers, "test_error", c.confusion)
		if got := r.learntNothing(store.Header{Sizes: store.Sizes{Classes: c.classes}}); got != c.want {
			t.Errorf("%s: unfitted is %t", name, got)
		}
	}
}

func TestARegressionWithoutBaselinesIsJudgedSafely(t *testing.T) {
	// The targets are 5 + 2·sin, whose variance is 2. The predictions follow them by a slope.
	predicted := func(slope float64) store.Table {
		columns := []store.Column{{Name: "true"}, {Name: "predicted"}}
		for i := range 400 {
			y := 2 * math.Sin(float64(i))
			columns[0].Numbers, columns[1].Numbers = append(columns[0].Numbers, 5+y), append(columns[1].Numbers, 5+slope*y)
		}
		return store.Table{Name: detail.Predicted, Columns: columns, Facts: map[string]float64{"targets": 1}}
	}
	for name, c := range map[string]struct {
		loss         string
		slope, train float64
		want         bool
	}{
		"a fit":                     {"nn.SquaredError", 0.5, 0.5, false},
		"near the constant's":       {"nn.SquaredError", 0.1, 1.85, false},
		"far above it":              {"nn.SquaredError", -1, 8, true},
		"one prediction":            {"nn.SquaredError", 0, 1.85, true},
		"a loss in an unknown unit": {"main.Absolute", 0.5, 8, false},
	} {
		r := withoutBaselines(t, map[string]float64{"train_loss": c.train}, "test_loss", predicted(c.slope))
		h := store.Header{Settings: map[string]any{"loss": map[string]any{"@type": c.loss}}}
		if got := r.learntNothing(h); got != c.want {
			t.Errorf("%s: unfitted is %t", name, got)
		}
	}
}
