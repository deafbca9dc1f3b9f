package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// wantOneScreen checks that a summary fits a terminal of 80×24, with the prompt that follows it.
func wantOneScreen(t *testing.T, text string) {
	t.Helper()
	lines := strings.Split(text, "\n")
	if len(lines) > 24 || slices.ContainsFunc(lines, func(line string) bool { return length(line) >= 80 }) {
		t.Errorf("these %d lines do not fit:\n%s", len(lines), text)
	}
}

func wantClose(t *testing.T, what string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is missing", what)
	} else if !testutil.Near(*got, want, tolerance) {
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}

func TestNamedMeasuresAreListedInFullBeforeTheVerdict(t *testing.T) {
	t.Chdir(t.TempDir())
	trained := succeed(t, "train --train-rows 100 --steps 60 --measure default --measure spectral_norm@epoch --out run").stdout
	for _, text := range []string{trained, succeed(t, "resume run").stdout} {
		named, verdict := strings.Index(text, "spectral_norm/fc1"), strings.Index(text, "baseline ")
		if named < 0 || verdict < named || !strings.Contains(text, "path_norm ") || strings.Contains(text, "path_norm/log") || strings.Contains(text, "baseline_") {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestTheSummaryAndTheReportStateTheViewsAndTheLoss(t *testing.T) {
	t.Chdir(t.TempDir())
	text := succeed(t, "train --train-rows 200 --steps 60 --measure none --label-smoothing 0.1 --class-weights 3=2 --test-views mirror --out run").stdout
	for _, told := range []string{strings.Join(strings.Fields(text), " "), contentOf(t, "run/report.html")} {
		wantText(t, told, "averaged over 2 views", "smoothed by 0.1, weighted by class", "(weighted by class, ")
	}
}

func TestARunThatLearntNothingSaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "train --lr 1e-7 --steps 20 --out run"
	text := succeed(t, line).stdout
	wantText(t, text, "The network learnt nothing", "--lr", "--epochs")
	wantOneScreen(t, text)
	wantText(t, contentOf(t, "run/report.html"), `class="alert">The network learnt nothing`)
	succeed(t, "report --collect run --out all.csv")
	wantText(t, contentOf(t, "all.csv"), ",finished,unfitted,")
	if o := decode[outcome](t, succeed(t, line+" --json")); o.Finding != wording.Unfitted || o.Unfitted == nil || !*o.Unfitted || o.Values["gap"] == nil {
		t.Errorf("got %+v", o)
	}
}

func TestUnderLabelNoiseLikeIsComparedWithLike(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "train --label-noise 0.4 --epochs 4 --out run"
	text, o := succeed(t, line).stdout, decode[outcome](t, succeed(t, line+" --json"))
	clean := *o.Values["test_error"]
	noisy := 0.6*clean + 0.4*0.9
	wantText(t, text, fmt.Sprintf("gap is %.2f percentage points, noisy test minus", 100*(noisy-*o.Values["train_error"])),
		fmt.Sprintf("%.2f%% expected under the same noise", 100*noisy), fmt.Sprintf("%.2f%% clean labels", 100*clean))
	wantOneScreen(t, text)
}

func TestAConstantIsNoBetterThanGuessing(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 1))
	for name, rows := range map[string]int{"train.csv": 500, "test.csv": 200} {
		text := "x,label\n"
		for row := range rows {
			text += fmt.Sprintf("%.6f,%s\n", random.Float64(), map[bool]string{true: "rare", false: "usual"}[row%50 == 0])
		}
		write(t, name, text)
	}
	const line = "train --data train.csv --test-data test.csv --model linear --lr 0.5 --steps 100 --measure test_set_bound --out run"
	wantText(t, succeed(t, line).stdout, "guessing 2.00% the commonest class", "certificate VACUOUS", `"rare" 0% (0/4), "usual" 100% (196/196)`, "δ = 0.035")
	o := decode[outcome](t, succeed(t, line+" --json"))
	const key = "test_set_bound"
	if !o.Vacuous[key] || o.Bounds[key] != measures.OnError || o.Subjects[key] != measures.Trained || o.Deltas[key] != 0.035 || o.Reads[key] != measures.TestRows {
		t.Errorf("got %+v", o)
	}
	want := []detail.Recall{{Class: "rare", Rows: 4}, {Class: "usual", Rows: 196, Right: 196}}
	p := decode[predicted](t, succeed(t, "predict run test.csv --json"))
	if !slices.Equal(o.Recall, want) || !slices.Equal(p.Recall, want) {
		t.Errorf("the recalls are %v and %v", o.Recall, p.Recall)
	}
	wantClose(t, "the baseline of predict", p.Values["baseline_error"], 0.02, 1e-12)
}

func TestARegressionIsJudgedInTheSourcesUnits(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "x,y\n"
	for row := range 101 {
		text += fmt.Sprintf("%g,%g\n", float64(row)/8, 2000+10*float64(row)/8+float64(row%3))
	}
	write(t, "train.csv", text)
	write(t, "test.csv", "x,y\n1.01,2010\n3.01,2030\n5.01,2050\n7.01,2070\n")
	shown := succeed(t, "train --data train.csv --test-data test.csv --task regress --model linear --lr 0.1 --steps 200 --measure none --out run").stdout
	p, squares := decode[predicted](t, succeed(t, "predict run test.csv --json")), 0.0
	for i, row := range p.Predictions {
		squares += math.Pow(float64(row.Outputs[0])-float64(2010+20*i), 2) / 4
	}
	wantClose(t, "the RMSE", p.Values["rmse"], math.Sqrt(squares), 1e-3)
	wantClose(t, "the baseline's RMSE", p.Values["baseline_rmse"], math.Sqrt(500), 1e-3)
	wantClose(t, "R²", p.Values["r2"], 1-squares/500, 1e-5)
	wantText(t, shown, "rows loss RMSE R²", "test RMSE is "+wording.Digits(*p.Values["rmse"], 4),
		fmt.Sprintf(" %.4f baseline", 1-squares/500), "always the mean")

	succeed(t, "report run --figures figures")
	for _, name := range []string{"predicted", "worst"} {
		if content := contentOf(t, "figures/detail-test-loss-"+name+".csv"); !strings.Contains(content, "2070") {
			t.Errorf("the target 2070 is missing from:\n%s", content)
		}
	}
}

func TestTheBarShowsTheEpochAndTheTestError(t *testing.T) {
	now := gengap.Progress{Phase: "training", Done: 130, Total: 450, Loss: 0.25, Epoch: 3, Epochs: 10}
	for _, c := range []struct {
		width int
		test  measures.Value
		want  string
	}{
		{79, measures.Value{}, "epoch 3/10, loss 0.25"},
		{79, measures.Value{Key: "test_error", Number: 0.0585}, "epoch 3/10, test error 5.85%"},
		{100, measures.Value{Key: "test_rmse", Number: 616.04}, "epoch 3/10, test RMSE 616.0, loss 0.25"},
		{50, measures.Value{Key: "test_error", Number: 0.0585}, "epoch 3/10"},
	} {
		var drawn strings.Builder
		now.Test.Key, now.Test.Number = c.test.Key, c.test.Number
		bar := &progress{console: &console{w: &drawn, terminal: true, width: c.width}}
		bar.watch()(now)
		bar.clear()
		wantText(t, drawn.String(), c.want+" 0% |")
		tooLong := func(line string) bool { return length(line) > c.width }
		if strings.Contains(drawn.String(), "\x1b") || slices.ContainsFunc(strings.Split(drawn.String(), "\r"), tooLong) {
			t.Errorf("a plain terminal of %d columns got %q", c.width, &drawn)
		}
	}
}

// The labels are coin flips, and two thirds of the test rows are the training rows again.
func TestTheVerdictLeavesOutTestRowsThatWereTrainedOn(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	rows := func(n int) (text string) {
		for range n {
			for range 20 {
				text += fmt.Sprintf("%.4f,", random.NormFloat64())
			}
			text += []string{"heads", "tails"}[random.IntN(2)] + "\n"
		}
		return text
	}
	seen := rows(200)
	write(t, "train.csv", seen)
	write(t, "test.csv", seen+rows(100))
	got := decode[outcome](t, succeed(t, "train --json --data train.csv --test-data test.csv --measure none --optim adam --lr 0.01 --epochs 30"))
	if wrong := *got.Values["test_error"]; *got.Values["train_error"] != 0 || wrong > 0.25 {
		t.Fatalf("the copies should flatter the test error, which is %v", wrong)
	}
	if got.Finding == "learnt" || got.GapInterval[0] > 0.5 || got.GapInterval[1] < 0.5 {
		t.Errorf("the finding is %q, and the gap's interval %v", got.Finding, got.GapInterval)
	}
	wantText(t, got.Verdict, fmt.Sprintf("on the 100 test rows that it has not seen, its error is %.2f%%", 300**got.Values["test_error"]))
}
