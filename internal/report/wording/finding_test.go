package wording

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

type numbers = map[string]float64

// finished returns a run that recorded some numbers.
func finished(classes, testRows int, values numbers) Run {
	r := Run{Classes: classes, TrainRows: 1000, TestRows: testRows, Reason: hooks.Completed}
	for key, number := range values {
		r.Values = append(r.Values, gengap.Record{Value: measures.Value{Key: key, Number: number}})
	}
	return r
}

func (r Run) with(key string, details ...measures.Detail) Run {
	for i := range r.Values {
		if r.Values[i].Key == key {
			r.Values[i].Details = details
		}
	}
	return r
}

// firstConfusion returns a confusion matrix as format 1 stored it, without the sizes of the classes.
func firstConfusion(matrix ...[]float64) []measures.Detail {
	cells := []measures.Column{{Name: "true"}, {Name: "predicted"}, {Name: "rows"}}
	classes := []measures.Column{{Name: "class"}, {Name: "name"}}
	rows := 0.0
	for truth, counts := range matrix {
		classes[0].Numbers = append(classes[0].Numbers, float64(truth))
		classes[1].Text = append(classes[1].Text, fmt.Sprint("c", truth))
		for predicted, count := range counts {
			for i, number := range []float64{float64(truth), float64(predicted), count} {
				if count > 0 {
					cells[i].Numbers = append(cells[i].Numbers, number)
				}
			}
			rows += count
		}
	}
	return []measures.Detail{{Name: detail.Confusion, Columns: cells, Facts: numbers{"rows": rows}}, {Name: detail.Classes, Columns: classes}}
}

func predictedDetail(truths, predictions []float64) measures.Detail {
	return measures.Detail{
		Name: detail.Predicted, Facts: numbers{"targets": 1},
		Columns: []measures.Column{{Name: "true", Numbers: truths}, {Name: "predicted", Numbers: predictions}},
	}
}

// The ends are SciPy's binomtest(wrong, rows).proportion_ci(), and 2.0639 is its t.ppf(0.975, 24).
func TestIntervalsAgreeWithSciPy(t *testing.T) {
	for _, c := range []struct{ wrong, rows, low, high float64 }{
		{21, 359, 0.03657081348684174, 0.08802958187999659},
		{2, 8, 0.03185402624994424, 0.650855794412824},
		{0, 10, 0, 0.3084971078187608},
		{10, 10, 0.6915028921812393, 1},
	} {
		r := finished(4, int(c.rows), numbers{"test_error": c.wrong / c.rows, "train_error": 0.125})
		low, high := r.GapInterval()
		testutil.WantNear(t, "the low end", low, c.low-0.125, 1e-9)
		testutil.WantNear(t, "the high end", high, c.high-0.125, 1e-9)
		r.LabelNoise = 0.4
		_, high = r.GapInterval()
		testutil.WantNear(t, "the high end under noise", high, 0.6*c.high+0.3-0.125, 1e-9)
	}
	r := finished(0, 25, numbers{"test_loss": 3, "train_loss": 1}).with("test_loss", measures.Detail{Name: detail.Worst, Facts: numbers{detail.LossSD: 5}})
	low, high := r.GapInterval()
	testutil.WantNear(t, "the low end of the loss", low, 2-2.0638985616280245, 1e-9)
	testutil.WantNear(t, "the high end of the loss", high, 2+2.0638985616280245, 1e-9)
}

func TestFindings(t *testing.T) {
	classifier := func(rows int, train, test, baseline float64) Run {
		return finished(2, rows, numbers{
			"train_error": train, "test_error": test, "gap": test - train, "baseline_train_error": baseline, "baseline_error": baseline,
		})
	}
	regression := func(train, test float64) Run {
		return finished(0, 3, numbers{
			"train_loss": train, "test_loss": test, "gap": test - train, "test_rmse": 10 * math.Sqrt(test),
			"baseline_train_loss": 1, "baseline_loss": 1, "baseline_rmse": 10,
		})
	}
	copied := func(independent float64) Run {
		r := classifier(1000, 0, 0.25, 0.5)
		worst := measures.Detail{Name: detail.Worst, Facts: numbers{detail.Independent: independent}}
		r.Values = append(r.Values, gengap.Record{Value: measures.Value{Key: "test_loss", Details: []measures.Detail{worst}}})
		return r
	}
	imported, noisy := classifier(1000, 0.48, 0.5, 0.5), classifier(1000, 0.46, 0.1, 0.5)
	imported.Imported, noisy.LabelNoise = true, 0.9
	noisy.Values = append(noisy.Values, gengap.Record{Value: measures.Value{Key: "clean_train_error", Number: 0.1}})
	for _, c := range []struct {
		run        Run
		want       Finding
		says, omit string
	}{
		{classifier(1000, 0.05, 0.1, 0.5), Learnt, "test error is 10.00%, and the baseline's 50.00%", "sampling"},
		{classifier(1000, 0.09, 0.1, 0.5), Learnt, "within sampling error of 0", "Try"},
		{classifier(1000, 0.449, 0.449, 0.5), Learnt, "The network learnt:", "nothing"},
		{classifier(1000, 0.451, 0.449, 0.5), Unfitted, "learnt nothing: its training error is 45.10%, and the baseline's 50.00%. Try a lower or a higher --lr", "generalization gap"},
		{imported, Unfitted, "--mean and --deviation", "--lr"},
		{noisy, Learnt, "noisy test minus training error", "nothing"},
		{classifier(8, 0, 0.25, 0.5), Unsure, "within the sampling error of 8 test rows", "network learnt"},
		{copied(8), Unsure, "1,000 test rows, which but for copies are 8", "network learnt"},
		{copied(0), Unsure, "every test row is a copy", "network learnt"},
		{classifier(1000, 0, 0.03, 0.02), NoBetter, "no better than guessing", "learnt"},
		{classifier(1000, 0, 0.55, 0.9), NoBetter, "no better than guessing", "learnt"}, // a coin does better
		{classifier(100, 0, 0.02, 0.02).with("test_error", firstConfusion([]float64{98, 0}, []float64{2, 0})...), Constant, `answers "c0" for every`, "learnt"},
		{regression(0.91, 0.9), Unfitted, "its training loss is 0.9100", "error"},
		{regression(0.1, 0.25), Learnt, "test RMSE is 5, and the baseline's 10", "%"},
		{regression(0.1, 4), NoBetter, "test RMSE is 20", "learnt"},
		{regression(0.1, 0.25).with("test_loss", predictedDetail([]float64{1, 2, 3}, []float64{7, 7, 7})), Constant, "answers 7 for", "learnt"},
		{finished(10, 100, numbers{"train_error": 0.1, "test_error": 0.5, "gap": 0.4}), "", "gap is 40.00", "learnt"},
	} {
		text := c.run.Verdict() + " " + c.run.Gap()
		if got := c.run.Finding(); got != c.want || !strings.Contains(text, c.says) || strings.Contains(text, c.omit) {
			t.Errorf("got %q and %q, want %q with %q and without %q", got, text, c.want, c.says, c.omit)
		}
	}
}

func TestScoresOfFormat1AreWorkedOut(t *testing.T) {
	r := finished(2, 100, numbers{"train_error": 0.25, "test_error": 0.1, "gap": -0.15}).with("test_error", firstConfusion([]float64{66, 4}, []float64{6, 24})...)
	r.LabelNoise = 0.4
	testutil.WantNear(t, "the baseline", r.Score("baseline_error").Number, 0.3, 1e-9)
	testutil.WantNear(t, "the gap", r.Score("gap").Number, 0.6*0.1+0.4*0.5-0.25, 1e-9)
	if got, want := strings.ReplaceAll(RecallLine(r.Recalls()), NoBreak, " "), `Recall by class: "c0" 94% (66/70), "c1" 80% (24/30).`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.Value("test_error").Details[0].Facts["rows"]++ // as if a cell had been dropped
	if r.Recalls() != nil || r.Score("baseline_error").Undefined == "" {
		t.Error("a matrix that lacks cells gave recalls or a baseline")
	}

	// The targets are 1000, 2000 and 3000, and each is missed by 500.
	r = finished(0, 3, numbers{"test_loss": 0.25}).with("test_loss", predictedDetail([]float64{1, 2, 3}, []float64{1.5, 2.5, 2.5}))
	r.Loss = Loss{Type: squaredError, Units: []float64{1000}}
	testutil.WantNear(t, "the RMSE", r.Score("test_rmse").Number, 500, 1e-9)
	testutil.WantNear(t, "the baseline's RMSE", r.Score("baseline_rmse").Number, 1000*math.Sqrt(2.0/3), 1e-9)
	testutil.WantNear(t, "R²", r.Score("test_r2").Number, 1-0.75/2, 1e-9)
	if r.TestRows++; r.Score("test_r2").Undefined == "" {
		t.Error("R² was taken from a sample of the rows")
	}
}

func TestBoundsAreJudgedAgainstTheCommonestClass(t *testing.T) {
	skewed, unknown := numbers{"train_error": 0.01, "baseline_error": 0.02}, numbers{"train_error": 0.01}
	noisy := numbers{"train_error": 0.2, "baseline_error": 0.1} // under noise the baseline is 0.6·0.1 + 0.4·0.5 = 0.26
	for _, c := range []struct {
		values          numbers
		noise           float64
		on              measures.Target
		bound           float64
		judged, vacuous bool
	}{
		{skewed, 0, measures.OnError, 0.035, true, true},
		{skewed, 0, measures.OnError, 0.019, true, false},
		{skewed, 0, measures.OnGap, 0.011, true, true},
		{skewed, 0, measures.Factor, 9, false, false},
		{unknown, 0, measures.OnError, 0.035, false, false},
		{unknown, 0, measures.OnError, 0.5, true, true},
		{noisy, 0.4, measures.OnError, 0.11, true, true},
		{noisy, 0.4, measures.OnGap, 0.059, true, false},
		{noisy, 0.4, measures.OnGap, 0.061, true, true},
	} {
		r := finished(2, 100, c.values)
		r.LabelNoise = c.noise
		r.Values = append(r.Values, gengap.Record{Value: measures.Value{Key: "b", Number: c.bound, Kind: measures.BoundTerm, On: c.on}})
		if got := r.Bounds()[0]; got.Judged != c.judged || got.Vacuous != c.vacuous {
			t.Errorf("%+v: judged %t, vacuous %t", c, got.Judged, got.Vacuous)
		}
	}
}

func TestOfManyClassesTheLowestRecallsAreGiven(t *testing.T) {
	recalls := []detail.Recall{{Class: "absent"}}
	for i := range 40 {
		recalls = append(recalls, detail.Recall{Class: fmt.Sprint("c", i), Rows: 100, Right: 99 - 2*i})
	}
	want := `Lowest recall of 40 classes: "c39" 21% (21/100), "c38" 23% (23/100), "c37" 25% (25/100).`
	if got := strings.ReplaceAll(RecallLine(recalls), NoBreak, " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
