package study

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/sweep"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// A counter gives the first weight, after a look at the test rows if it peeks.
type counter struct {
	Called string
	Peeks  bool
}

func (c counter) Name() string { return c.Called }

func (c counter) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	number := float64(measures.Flatten(v.Weights())[5])
	if c.Peeks {
		number += float64(v.Setup().Data.Test().Label(0))
	}
	return []measures.Value{{Key: c.Called, Number: number}}, nil
}

func read(t *testing.T, path string) *Table {
	t.Helper()
	table, err := Read(path, Columns{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestASweepAndItsTableKeepTheFactsOfRunsAndKeys(t *testing.T) {
	grid := Sweep{Dir: t.TempDir(), Measures: []measures.Measure{counter{"innocent", true}, counter{"test_weight", false}}, TOML: strings.Join([]string{
		"model = 'linear'", "steps = 30", "test-rows = 200", "seeds = 2", "threads = 1", "grid.lr = [1e-9, 0.1]", "grid.train-rows = [64, 256]",
		"measure = ['innocent', 'test_weight', 'test_set_bound:as=limit', 'param_norm:as=length']",
	}, "\n")}
	result, err := grid.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{grid.Dir, result.Results} {
		table := read(t, path)
		a := analyzed(t, table, Options{})
		wantEqual(t, "the tally", a.Tally(), "4 of 8 runs can be used (left out: 4 learnt nothing)")
		wantEqual(t, "what varies in the rest", a.Hyper, []string{"train-rows"})
		wantEqual(t, "runs, with those", analyzed(t, table, Options{KeepUnfitted: true}).Used, 8)
		m := a.Measures
		wantEqual(t, "why keys are set aside", []string{m["innocent"].SetAside, m["limit"].SetAside, m["test_weight"].SetAside, m["baseline_train_error"].SetAside},
			[]string{"uses test rows", "uses test rows", "", "is no measure of the network"})
		wantEqual(t, "forms", []Form{m["length"].Form, m["limit"].Form}, []Form{OverRootOfRows, ""})
	}

	content, err := os.ReadFile(result.Results)
	if err != nil {
		t.Fatal(err)
	}
	moved := analyzed(t, read(t, saved(t, string(content))), Options{})
	wantEqual(t, "away from its folder", []any{moved.Used, hasNote(moved, "names decide"), moved.Measures["test_weight"].SetAside}, []any{4, true, "uses test rows"})

	if err := os.WriteFile(filepath.Join(grid.Dir, "sweep.json"), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "a note of a damaged sweep", hasNote(analyzed(t, read(t, result.Results), Options{}), "cannot be read"), true)
}

func TestANameDecidesForAValueWhoseRowsWereNotTracked(t *testing.T) {
	results := &sweep.Table{}
	for i := range 3 {
		run := sweep.Run{Status: sweep.Finished, Values: map[string]sweep.Value{}, Untracked: map[string]bool{"test_old": true}}
		for _, key := range []string{"gap", "test_old", "test_new"} {
			run.Values[key] = sweep.Value{Key: key, Number: float64(i)}
		}
		results.Runs = append(results.Runs, run)
	}
	table, err := tableOf(results, Columns{})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the ranking", analyzed(t, table, Options{}).Ranking, []string{"test_new"})
}

func TestComplexitiesAreScoredAsTheyEnterABoundWhereRowsVary(t *testing.T) {
	// The squared norm grows as √n, and the gap is exactly √(squared norm/n).
	table := func(rows func(i int) int) *Table {
		table := &Table{}
		for i := range 9 {
			squared := math.Sqrt(float64(int(100) << i))
			table.Runs = append(table.Runs, Run{TrainRows: rows(i), Values: map[string]float64{
				"gap": math.Sqrt(squared / float64(int(100)<<i)), "jiang/fro_dist": squared, "init_distance": math.Sqrt(squared),
				"jiang/log_prod_of_fro": math.Log(squared), "path_norm/log": math.Log(squared) / 2, "margin": 1 / math.Sqrt(squared),
				"jiang/steps_to_fit": squared, "vc_bound": squared,
			}})
		}
		return table
	}
	a := analyzed(t, table(func(i int) int { return 100 << i }), Options{Resamples: 99})
	for key, want := range map[string]float64{
		"jiang/fro_dist": 1, "init_distance": 1, "jiang/log_prod_of_fro": 1, "path_norm/log": 1, "margin": -1, "jiang/steps_to_fit": -1, "vc_bound": -1,
	} {
		wantEqual(t, "τ of "+key, *a.Measures[key].Kendall, want)
	}
	for _, key := range []string{"jiang/fro_dist", "init_distance"} {
		if r := *a.Measures[key].Pearson; !testutil.Near(r, 1, 1e-12) {
			t.Errorf("r of %s is %v, though its form is the gap", key, r)
		}
	}
	for form, value := range map[Form]float64{LogOfSquaredNorm: math.Log(36), LogOfNorm: math.Log(6)} {
		if got := form.Of(value, 4); !testutil.Near(got, math.Log(3), 1e-12) {
			t.Errorf("%s is %v for a norm of 6 and 4 rows, want ln 3", form, got)
		}
	}
	for name, rows := range map[string]func(int) int{"nearly equal": func(i int) int { return 1000 + i }, "unknown in one run": func(i int) int { return 100 * i }} {
		s := analyzed(t, table(rows), Options{Resamples: 99}).Measures["jiang/fro_dist"]
		wantEqual(t, "with rows that are "+name, []any{s.Form, *s.Kendall}, []any{Form(""), -1.0})
	}
}

func TestAnOptionsNumberIsAHyperparameterOfNumbers(t *testing.T) {
	table := &Table{Hyper: []string{"model"}}
	for i := range 6 {
		width := 4 << i
		table.Runs = append(table.Runs, Run{
			Settings: map[string]string{"model": fmt.Sprintf("mlp:%d,%[1]d", width)},
			Values:   map[string]float64{"gap": 1 / float64(width), "test_error": 2/math.Sqrt(float64(width)) + 0.1},
		})
	}
	a := analyzed(t, table, Options{Scaling: "model"})
	wantEqual(t, "the baselines' τ", []float64{*a.Baselines["model"].Kendall, *a.Baselines["canonical"].Kendall}, []float64{-1, 1})
	wantEqual(t, "the law's exponent", fmt.Sprintf("%.4f", *a.Laws[0].B), "0.5000")
}

func TestAKeyThatFewRunsHaveIsNotRanked(t *testing.T) {
	table := planted(8, 1)
	for _, run := range table.Runs[:3] {
		run.Values["rare"] = run.Values["gap"]
	}
	a := analyzed(t, table, Options{Resamples: 99})
	wantEqual(t, "its τ, and whether it is ranked", []any{*a.Measures["rare"].Kendall, slices.Contains(a.Ranking, "rare")}, []any{1.0, false})
}

func TestSeedsOfOneSettingDoNotFlatterAPrediction(t *testing.T) {
	// Twelve keys and the gap are independent draws for each of ten settings, which its eight seeds share.
	// A linear fit can learn the ten by heart, and knows nothing of another.
	rng, table := rand.New(rand.NewPCG(0, 0)), &Table{Hyper: []string{"lr"}}
	for setting := range 10 {
		values := map[string]float64{"gap": rng.NormFloat64()}
		for k := range 12 {
			values[fmt.Sprint("k", k)] = rng.NormFloat64()
		}
		table.Runs = append(table.Runs, slices.Repeat([]Run{{Settings: map[string]string{"lr": fmt.Sprint(setting)}, Values: values}}, 8)...)
	}
	if r2 := *analyzed(t, table, Options{Predict: [][]string{{"k*"}}, Keys: []string{"k0"}, Resamples: 99}).Predictions[0].R2; !(r2 < 0.2) {
		t.Errorf("keys that know nothing have an R² of %v", r2)
	}
}

func TestAScalingLawPoolsNoOtherHyperparameter(t *testing.T) {
	table := &Table{Hyper: []string{"n", "model"}}
	for i := range 12 {
		n, b := 100<<(i/2), 0.25*float64(1+i%2)
		table.Runs = append(table.Runs, Run{
			Settings: map[string]string{"n": fmt.Sprint(n), "model": "ab"[i%2 : i%2+1]},
			Values:   map[string]float64{"gap": float64(i), "test_loss": 2*math.Pow(float64(n), -b) + 0.1},
		})
	}
	var got []string
	for _, law := range analyzed(t, table, Options{Scaling: "n"}).Laws {
		got = append(got, fmt.Sprintf("%s %.4f", law.Within, *law.B))
	}
	wantEqual(t, "exponents", got, []string{"model=a 0.2500", "model=b 0.5000"})
}
