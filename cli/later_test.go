package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/sweep"
)

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestEarlierStepsAreMeasuredAndExportedAsIfThen(t *testing.T) {
	t.Chdir(t.TempDir())
	const train = "train --train-rows 64 --test-rows 50 --model mlp:8 "
	const ms = " --measure margin:on=test@epoch --measure tangent_sensitivity:rows=9@3 --measure step_length:window=4@5"
	succeed(t, train+"--steps 11 --out then"+ms)
	succeed(t, train+"--steps 11 --measure none --out later")
	succeed(t, "measure later"+ms)
	if then, later := exported(t, "then", "metrics", ".csv"), exported(t, "later", "metrics", ".csv"); !slices.Equal(sortedLines(then), sortedLines(later)) {
		t.Errorf("then\n%s\nlater\n%s", then, later)
	}
	wantText(t, contentOf(t, "then/report.html"), "margin:on=test@epoch")
	wantText(t, contentOf(t, "later/report.html"), "on=test@2", "window=4,metric=euclidean@5", "held-out rows")

	succeed(t, train+"--steps 7 --measure none --out short")
	for _, what := range []string{"weights", "model"} {
		wantText(t, succeed(t, "export later "+what+" early.safetensors --step 7").stdout, "of step 7")
		if contentOf(t, "early.safetensors") != exported(t, "short", what, ".safetensors") {
			t.Errorf("the %s of step 7 are not those of a run of 7 steps", what)
		}
	}
	for line, want := range map[string]string{
		"export later weights w.safetensors --step 12":   "steps 0 to 11",
		"export later weights w.safetensors --step x":    "whole number",
		"export later data w.safetensors --step 1":       "no effect",
		"measure later --measure test_set_bound:on=test": "about the training rows",
		"measure later --measure margin:on=validation":   "no validation rows",
		"measure later --also-test x":                    "NAME=SOURCE",
		"measure later --also-test test=digits":          "another name",
		"measure later --also-test x=gone.csv":           "gone.csv",
	} {
		call(t.Context(), line).wantFailure(t, statusBadInput, want)
	}
}

func waves(from, to int) string {
	text := "a,b,label\n"
	for i := from; i < to; i++ {
		a, b := math.Sin(float64(i)), math.Cos(float64(7*i))
		text += fmt.Sprintf("%v,%v,%v\n", a, b, a+b > 0)
	}
	return text
}

func TestAlsoTestFromTrainingToImport(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "rows.csv", waves(0, 60))
	write(t, "more.csv", waves(60, 90))
	const common = " --data rows.csv --model mlp:4 --also-test more=more.csv"
	wantText(t, succeed(t, "train --steps 9 --measure none --out run"+common).stdout, "more 30", "more test rows")
	wantText(t, contentOf(t, "run/report.html"), "--also-test more=more.csv", "test: more")
	here, _ := filepath.Abs(".")
	if strings.Contains(contentOf(t, "run/report.html"), here) {
		t.Error("the report has the file's folder")
	}
	trained := decode[outcome](t, succeed(t, "measure run --json --also-test again=more.csv"))
	succeed(t, "export run weights w.safetensors")
	for source, want := range map[string]string{"gone.csv": "gone.csv", "rows.csv": "training rows themselves"} {
		line := "import --weights w.safetensors --standardise --data-seed 0 --out imported --also-test bad=" + source + common
		wantText(t, call(t.Context(), line).must(t, statusBadInput).stderr, want)
		if left, _ := filepath.Glob("imported*"); left != nil {
			t.Errorf("a failed import left %v", left)
		}
	}
	imported := decode[outcome](t, succeed(t, "import --json --weights w.safetensors --standardise --data-seed 0 --out imported"+common))
	if want := *trained.Values["test_loss/more"]; *trained.Values["test_loss/again"] != want || *imported.Values["test_loss/more"] != want || trained.Values["margin"] != nil {
		t.Errorf("trained %+v\nimported %+v", trained, imported)
	}
	succeed(t, "measure imported --measure margin:on=more")
	call(t.Context(), "measure imported --measure margin@1").wantFailure(t, statusBadInput, "imported")
	call(t.Context(), "export run metrics more.csv").wantFailure(t, statusBadInput, "choose another name")
	wantText(t, call(t.Context(), "train --until test_error/more<=0.1"+common).must(t, statusBadInput).stderr, "--until", "must not decide")
}

func TestASweepLooksInMorePlacesWithoutTrainingAgain(t *testing.T) {
	inSweepTest(t)
	write(t, "rows.csv", waves(0, 60))
	write(t, "more.csv", waves(60, 90))
	const grid = "data = 'rows.csv'\nmodel = 'mlp:4'\nsteps = 60\n%s\n[grid]\nlr = [0.05, 0.1, 0.2, 0.4]\nseed = [0, 1]\n"
	needs := func(settings string) map[sweep.Need]int {
		write(t, "wide.toml", fmt.Sprintf(grid, settings))
		return decode[planned](t, succeed(t, "sweep wide.toml --out s --json --dry-run")).Needs
	}
	needs("measure = ['margin']")
	succeed(t, "sweep wide.toml --out s")
	if got := needs("measure = ['margin']\nalso-test = ['more=more.csv']"); got[sweep.Measure] != 8 {
		t.Errorf("more test rows need %v", got)
	}
	const line = "measure s --json --also-test more=more.csv --measure margin@20 --measure margin:on=more"
	o := decode[sweepJSON](t, succeed(t, line))
	wantText(t, exported(t, o.Runs[0].Dir, "metrics", ".csv"), "20,margin,", "60,test_error/more,", "60,margin_on_test_more,")
	if again := decode[sweepJSON](t, succeed(t, line)); o.Worked != 8 || again.Worked != 0 {
		t.Errorf("it worked on %d runs, and then on %d", o.Worked, again.Worked)
	}
	if got := needs("measure = ['margin@20']\nalso-test = ['more=more.csv']"); got[sweep.Measure]+got[sweep.Retrain]+got[sweep.Train] != 0 {
		t.Errorf("what it has needs %v", got)
	}
	ranked, aside, _ := strings.Cut(succeed(t, "analyze s").stdout, "Not ranked")
	wantText(t, aside, "margin_on_test_more", "test_error/more", "test_loss/more")
	if !strings.Contains(ranked, "margin/median") || strings.Contains(ranked, "more") {
		t.Errorf("it ranks\n%s", ranked)
	}
}

func TestASweepKeepsApartLossesOnMoreRowsInOtherUnits(t *testing.T) {
	inSweepTest(t)
	numbers := strings.NewReplacer("true", "1.5", "false", "0.25")
	write(t, "rows.csv", numbers.Replace(waves(0, 60)))
	write(t, "more.csv", numbers.Replace(waves(60, 90)))
	write(t, "units.toml", "data = 'rows.csv'\ntask = 'regress'\nmodel = 'mlp:4'\nsteps = 5\nmeasure = ['params']\nalso-test = ['more=more.csv']\n[grid]\ntarget-unit = [1, 10]\n")
	succeed(t, "sweep units.toml --out s")
	wantText(t, contentOf(t, "s/results.csv"), "test_loss/more[rows=30,source=more.csv,")
	if again := decode[sweepJSON](t, succeed(t, "sweep units.toml --out s --json")); again.Worked != 0 {
		t.Errorf("it worked on %d finished runs", again.Worked)
	}
}

func TestTheNoteOnAveragingKnowsFrozenStatistics(t *testing.T) {
	t.Chdir(t.TempDir())
	for frozen, want := range map[string]string{"fc1": "estimated anew.", "bn1": "anew except in frozen layers.", "bn": "of them)."} {
		line := "train --train-rows 64 --test-rows 50 --model mlp:4,4 --batch-norm --steps 4 --measure none --average ema --freeze " + frozen + " --out " + frozen
		o := succeed(t, line)
		wantText(t, strings.Join(strings.Fields(o.stdout+o.stderr), " "), want)
	}
}
