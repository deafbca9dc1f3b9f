package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
)

// planted is a grid in which the gap follows lr along a curve, and keys go with it in known ways.
func planted(seed uint64, seeds int) *Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	t := &Table{Hyper: []string{"lr", "batch"}, Seeds: []string{"seed"}}
	for i := range 18 * seeds {
		rate, batch, luck := float64(i%6), float64(i/6%3), rng.NormFloat64()
		gap := 0.2 - 0.02*rate + 0.002*batch + 0.005*luck
		t.Runs = append(t.Runs, Run{
			Settings: map[string]string{"lr": fmt.Sprint(0.001 * math.Pow(3, rate)), "batch": fmt.Sprint(32 << int(batch)), "seed": fmt.Sprint(i / 18)},
			Values: map[string]float64{
				"gap": gap, "test_error": gap + 0.01, "params": 100, "of_rate": rate * rate, "unrelated": rng.NormFloat64(),
				"honest": gap + 0.002*rng.NormFloat64(), "follower": rate + 0.5*rng.NormFloat64(), "simpson": -rate - 0.2*luck,
			},
		})
	}
	return t
}

func analyzed(t testing.TB, table *Table, o Options) *Analysis {
	t.Helper()
	a, err := Analyze(t.Context(), table, o)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAPlantedConfounderIsExposed(t *testing.T) {
	const tables = 40
	verdicts := map[string]int{}
	for seed := range uint64(tables) {
		a := analyzed(t, planted(seed, 6), Options{Resamples: 99})
		for _, key := range a.Ranking {
			held, _ := a.Measures[key].Gravest()
			verdicts[fmt.Sprint(key, " ", held.Verdict, held.Hyper)]++
		}
		wantEqual(t, "the first and the last", []string{a.Ranking[0], a.Ranking[4]}, []string{"honest", "unrelated"})
	}
	for verdict, least := range map[string]int{
		"honest []": tables, "of_rate vanishes[lr]": tables, "simpson reverses[lr]": tables, "follower vanishes[lr]": tables - 5, "unrelated []": tables - 3,
	} {
		if verdicts[verdict] < least {
			t.Errorf("%q in %d of %d tables, want %d; all: %v", verdict, verdicts[verdict], tables, least, verdicts)
		}
	}
}

func TestLittleEvidenceIsNoVerdict(t *testing.T) {
	for want, held := range map[string]Held{
		"":       {Kendall: new(0.1), Interval: &[2]float64{-0.6, 0.8}},
		vanishes: {Kendall: new(0.03), Interval: &[2]float64{0.01, 0.05}},
		weakens:  {Kendall: new(0.2), Interval: &[2]float64{0.1, 0.3}},
	} {
		wantEqual(t, "the verdict", held.verdict(0.7), want)
		held.Kendall, held.Interval = new(-*held.Kendall), &[2]float64{-held.Interval[1], -held.Interval[0]}
		wantEqual(t, "the verdict on a negative τ", held.verdict(-0.7), want)
	}
}

func TestBaselines(t *testing.T) {
	a := analyzed(t, planted(1, 100), Options{Resamples: 99, Keys: []string{"of_rate"}})
	wantEqual(t, "baselines", slices.Sorted(maps.Keys(a.Baselines)), []string{"batch", "canonical", "lr", "oracle", "random"})
	wantEqual(t, "lr's τ", a.Baselines["lr"].Kendall, a.Measures["of_rate"].Kendall)
	// Noise of half the gap's deviation leaves r = 1/√1.25, to within 0.005.
	if oracle, chance := *a.Baselines["oracle"].Pearson, *a.Baselines["random"].Pearson; !testutil.Near(oracle, 1/math.Sqrt(1.25), 0.02) || !testutil.Near(chance, 0, 0.1) {
		t.Errorf("r is %v for the oracle and %v at random", oracle, chance)
	}
	wantEqual(t, "the remark on a step's length", remarkOn("step_length/euclidean"), "baseline")
	by := a.Baselines["canonical"].GranulatedBy
	wantEqual(t, "the canonical order", []float64{*by["lr"].Kendall, *by["batch"].Kendall},
		[]float64{-*a.Baselines["lr"].GranulatedBy["lr"].Kendall, *a.Baselines["batch"].GranulatedBy["batch"].Kendall})
}

var everything = Options{
	Given: []string{"lr"}, Within: []string{"batch"}, Predict: [][]string{{"honest", "params"}, {"follower"}}, Scaling: "lr", Resamples: 99, Permutations: 999,
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOnlyTheSeedChangesResults(t *testing.T) {
	table, o := planted(2, 4), everything
	table.Seeds = nil // so that the settings do not settle the order
	table.Runs[5].Values["honest"] = math.NaN()
	o.Threads = 1
	want := asJSON(t, analyzed(t, table, o))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(table.Runs), func(i, j int) { table.Runs[i], table.Runs[j] = table.Runs[j], table.Runs[i] })
	o.Threads, table.Hyper = 5, []string{"batch", "lr"}
	wantEqual(t, "shuffled, on five threads", asJSON(t, analyzed(t, table, o)), want)
	if o.Seed = 1; asJSON(t, analyzed(t, table, o)) == want {
		t.Error("the seed changes nothing")
	}
}

func TestWhatIsLeftOutIsCountedAndHasNoEffect(t *testing.T) {
	table := planted(3, 4)
	want := analyzed(t, table, everything)
	wild := Run{Settings: table.Runs[0].Settings, Values: map[string]float64{"gap": 9, "honest": -9}}
	table.Runs = append(table.Runs, Run{Unfinished: "diverged"}, Run{Values: map[string]float64{"gap": math.Inf(1)}}, wild, wild)
	table.Runs[74].Unconverged, table.Runs[75].Unconverged = true, true
	got := analyzed(t, table, everything)
	wantEqual(t, "the tally", got.Tally(), "72 of 76 runs can be used (left out: 2 did not converge, 1 diverged, 1 without a gap)")
	wantEqual(t, "the scores", asJSON(t, got.Measures), asJSON(t, want.Measures))

	kept := analyzed(t, table, Options{KeepUnconverged: true, Resamples: 99})
	follower := kept.Measures["follower"]
	wantEqual(t, "runs", []int{kept.Used, kept.Measures["honest"].Runs, follower.Runs, follower.Missing}, []int{74, 74, 72, 2})
	wantEqual(t, "τ without the undefined", follower.Kendall, want.Measures["follower"].Kendall)
	wantEqual(t, "a constant", kept.Measures["params"].Undefined["kendall"], "the measure does not vary")
}

func TestPValuesAreAdjustedOverRankedKeys(t *testing.T) {
	a := analyzed(t, planted(4, 6), everything)
	best := a.Measures["honest"]
	wantEqual(t, "the least of five", *best.Tests["kendall"].Adjusted, 5*best.Tests["kendall"].P)
	wantEqual(t, "a partial correlation, of 4 keys by 3 batches", *best.Partial[1].Test, Test{0.001, new(0.012)})
	wantEqual(t, "its part", best.Partial[1].Within, "batch=64")
	if a.Measures["test_error"].Tests["kendall"].Adjusted != nil || slices.Contains(a.Ranking, "test_error") {
		t.Error("test_error is ranked or adjusted")
	}
}

func TestKeysThatSeeTheAnswerAreSetAside(t *testing.T) {
	for _, key := range strings.Fields("loss_gap worst_gap[window=9] test_set_bound compression_bound/test_error conformal/coverage disagreement validation_loss gen.val_acc TestAcc") {
		if whySetAside(key) == "" {
			t.Errorf("%s is ranked", key)
		}
	}
	for _, key := range strings.Fields("train_loss eigenvalue spectral_gap latest_norm margin[rows=test] ph_dim/error") {
		if why := whySetAside(key); why != "" {
			t.Errorf("%s %s", key, why)
		}
	}
	a := analyzed(t, planted(5, 2), Options{Predict: [][]string{{"*r"}, {"test_error"}}, Resamples: 99})
	wantEqual(t, "the sets", [][]string{a.Predictions[0].Keys, a.Predictions[1].Keys}, [][]string{{"follower"}, {"test_error"}})
}

func TestAScalingLawIsFittedInEachPart(t *testing.T) {
	table := &Table{Hyper: []string{"n", "model"}}
	for i := range 12 {
		n, b := 100<<(i/2), 0.25*float64(1+i%2)
		table.Runs = append(table.Runs, Run{
			Settings: map[string]string{"n": fmt.Sprint(n), "model": "ab"[i%2 : i%2+1]},
			Values:   map[string]float64{"gap": float64(i), "test_loss": 2*math.Pow(float64(n), -b) + 0.1},
		})
	}
	var got []string
	for _, law := range analyzed(t, table, Options{Scaling: "n", Within: []string{"model"}}).Laws {
		got = append(got, fmt.Sprintf("%s %s %.4f %.4f %.4f", law.Key, law.Within, *law.A, *law.B, *law.C))
	}
	wantEqual(t, "laws", got, []string{"test_loss model=a 2.0000 0.2500 0.1000", "test_loss model=b 2.0000 0.5000 0.1000"})
}

// Small tables full of ties, holes and extremes reach the undefined case of each statistic.
func TestAnyTableGivesValidJSONOrAnError(t *testing.T) {
	cells := []float64{0, 1, 1, 2, 3, -1, 0.1, math.NaN(), math.Inf(-1), 1e-300, 1e300}
	for seed := range uint64(testutil.Size(300, 40)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		table, kinds, o := planted(seed, 2), 2+rng.IntN(len(cells)-1), everything
		table.Runs = where(table.Runs, func(Run) bool { return rng.Uint64N(8) <= seed%8 })
		for _, run := range table.Runs {
			for _, key := range slices.Sorted(maps.Keys(run.Values)) {
				run.Values[key] = cells[rng.IntN(kinds)]
			}
		}
		o.Line, o.Permutations, o.Keys = seed%3 == 0, 99, []string{"honest"}
		if a, err := Analyze(t.Context(), table, o); err == nil {
			asJSON(t, a)
		} else if !errors.Is(err, fault.ErrInput) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAnalyzeHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Analyze(ctx, planted(0, 2), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func hasNote(a *Analysis, part string) bool {
	return slices.ContainsFunc(a.Notes, func(note string) bool { return strings.Contains(note, part) })
}

func TestAWideIntervalQualifiesVanishing(t *testing.T) {
	for ending, interval := range map[string][2]float64{"0.25].": {-0.2, 0.25}, "a weaker one.": {-0.05, 0.65}, "it reverses.": {-0.9, -0.3}} {
		for _, sign := range []float64{1, -1} {
			low, high := min(sign*interval[0], sign*interval[1]), max(sign*interval[0], sign*interval[1])
			held := Held{Hyper: []string{"lr"}, Kendall: new((low + high) / 2), Interval: &[2]float64{low, high}}
			held.Verdict = held.verdict(sign * 0.7)
			verdict := map[bool]string{true: "vanishes once", false: "is inconclusive once"}[ending == "0.25]."]
			if got := held.sentence("k", sign*0.7); !strings.Contains(got, verdict) || !strings.Contains(got, ending) && !strings.HasSuffix(got, "[-0.25, 0.20].") {
				t.Errorf("got %q, want it to end in %q", got, ending)
			}
		}
	}
}

func TestPartialCorrelationsHaveIntervals(t *testing.T) {
	for _, line := range []bool{false, true} {
		a := analyzed(t, planted(6, 3), Options{Given: []string{"lr"}, Within: []string{"batch"}, Line: line, Keys: []string{"honest"}, Resamples: 99, Permutations: 99})
		for _, p := range a.Measures["honest"].Partial {
			for name, value := range map[string]float64{"spearman": *p.Spearman, "kendall": *p.Kendall} {
				if ends := p.Intervals[name]; !(0 < ends[0] && ends[0] < value && value <= ends[1]) {
					t.Errorf("at %s, %s is %v within %v", p.Within, name, value, ends)
				}
			}
		}
		wantEqual(t, "a note of what still varies", hasNote(a, "neither given nor within"), false)
	}
	few := planted(6, 2)
	few.Runs = where(few.Runs, func(run Run) bool { return run.Settings["batch"] == "32" })
	p := analyzed(t, few, Options{Given: []string{"lr"}, Keys: []string{"honest"}, Resamples: 99, Permutations: 99}).Measures["honest"].Partial[0]
	wantEqual(t, "of 12 runs at 6 rates", []any{len(p.Intervals), p.Undefined["intervals"]}, []any{0, "an interval takes 13 runs, not 12"})
}

func TestWhatElseMayExplainAPartialCorrelationIsNoted(t *testing.T) {
	table := planted(7, 3)
	for i, run := range table.Runs {
		run.Values["gap"] += 0.02 * float64(i/18)
		run.Values["of_seed"] = run.Values["unrelated"] + 4*float64(i/18)
	}
	a := analyzed(t, table, Options{Given: []string{"lr"}, Keys: []string{"of_seed", "of_rate"}, Resamples: 99, Permutations: 99})
	if !hasNote(a, "may explain a partial correlation: batch.") || !hasNote(a, "intervals suppose: of_seed.") {
		t.Errorf("the notes are %q", a.Notes)
	}
}
