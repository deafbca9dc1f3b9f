package sweep

import (
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/testutil"
)

// cutDown runs a ready sweep with one seed, at some levels of its first setting and with
// other settings replaced. It returns a function that gives a key's value at each level.
func cutDown(t *testing.T, name string, levels []string, replaced string) func(key string) []float64 {
	t.Helper()
	overrides := settings.Values{}
	for pair := range strings.FieldsSeq("seeds=1 threads=1 " + replaced) {
		flag, text, _ := strings.Cut(pair, "=")
		overrides[flag] = settings.Value{Texts: []string{text}}
	}
	s, err := ReadFile(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	s.Points = slices.DeleteFunc(s.Points, func(point settings.Values) bool { return !slices.Contains(levels, point.Cell(s.Columns[0])) })
	p, err := Prepare(t.Context(), s, folder(t), program())
	if err != nil {
		t.Fatal(err)
	}
	table := do(t, p, strings.TrimSpace(strings.Repeat("train ", len(levels))))
	values := func(key string) (numbers []float64) {
		for _, run := range table.Runs {
			v, ok := run.Values[key]
			if !ok || v.Undefined != "" {
				t.Fatalf("%s has no %s: %s%s", table.Label(run), key, run.Reason, v.Undefined)
			}
			numbers = append(numbers, v.Number)
		}
		return numbers
	}
	if len(table.Charts) == 0 {
		t.Fatal("the folder keeps no chart")
	}
	for _, chart := range table.Charts {
		for _, name := range append(chart.Y, chart.X) {
			if name != "steps_taken" && !slices.Contains(table.Varied, name) {
				t.Log(name, values(name))
			}
		}
	}
	return values
}

func TestTheLessonOnRandomLabels(t *testing.T) {
	values := cutDown(t, "random-labels", []string{"0", "0.4", "1"}, "train-rows=100")
	if train, test := values("train_error"), values("test_error"); slices.Max(train) != 0 || !slices.IsSorted(test) || !(test[0] <= 0.25 && test[2] >= 0.8) {
		t.Errorf("the training errors are %v, and the test errors %v", train, test)
	}
}

func TestTheLessonOnDoubleDescent(t *testing.T) {
	testutil.SkipIfShort(t)
	values := cutDown(t, "double-descent", []string{"mlp:2", "mlp:8", "mlp:40", "mlp:320"}, "steps=2000")
	if train := values("train_error"); !(train[1] >= 0.1 && train[2] <= 0.02) || train[3] != 0 {
		t.Errorf("the training errors are %v", train)
	}
	if loss := values("test_loss"); !(1.1*loss[1] < loss[0] && 1.2*max(loss[1], loss[3]) < loss[2]) {
		t.Errorf("the test losses are %v, and should fall, rise and fall", loss)
	}
}

func TestTheLessonOnVacuousBounds(t *testing.T) {
	values := cutDown(t, "vacuous-bounds", []string{"mlp:4", "mlp:128"}, "epochs=10")
	if test, held := values("test_error"), values("test_set_bound"); !(test[1] < test[0] && test[1] < held[1] && held[1] < 0.15) {
		t.Errorf("the test errors are %v, and their bounds %v", test, held)
	}
	for _, key := range []string{"vc_bound", "finite_class_bound", "rademacher"} {
		if bound := values(key); !(slices.Min(bound) >= 0.9) {
			t.Errorf("%s is %v", key, bound)
		}
	}
}

func TestChartsAreKeptAndChangedWithoutTraining(t *testing.T) {
	f := folder(t)
	do(t, plan(t, f, "seeds = 1\n[[chart]]\nx = 'lr'\ny = 'gap'"), "train")
	do(t, plan(t, f, "seeds = 1\n[[chart]]\nx = 'batch'\ny = 'gap'"), "")
	p, err := Reopen(t.Context(), f, program(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if charts := do(t, p, "").Charts; len(charts) != 1 || charts[0].X != "batch" {
		t.Errorf("got %+v", charts)
	}
}
