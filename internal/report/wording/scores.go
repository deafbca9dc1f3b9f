package wording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// A Loss says what a run's losses measure.
type Loss struct {
	Type string // of the loss in Go, such as nn.CrossEntropy
	// Units has, for each output of a regression, what a change of 1 stands for in the source.
	// It is nil if that is not known.
	Units        []float64
	Standardised bool

	Smoothing float64 // of the labels
	Weighted  bool    // by class
}

const squaredError = "nn.SquaredError"

// LossOf describes a loss of some type, for targets that an encoder prepared. The encoder may be nil.
func LossOf(goType string, e *data.Encoder) Loss {
	if e == nil || len(e.ClassNames()) > 0 {
		return Loss{Type: goType}
	}
	centres := make([]float32, e.Outputs())
	e.ToSourceUnits(centres)
	centred := slices.ContainsFunc(centres, func(centre float32) bool { return centre != 0 })
	units := e.TargetUnits()
	return Loss{Type: goType, Units: units, Standardised: centred || slices.Min(units) != slices.Max(units)}
}

// Unit returns the unit of the first output, or 1 if it is not known.
func (l Loss) Unit() float64 {
	if len(l.Units) == 0 {
		return 1
	}
	return l.Units[0]
}

// String names the loss and its units, as in "the cross-entropy, in nats".
func (l Loss) String() string {
	name := cmp.Or(map[string]string{
		"nn.CrossEntropy": "the cross-entropy, in nats",
		"nn.Hinge":        "the hinge loss",
		squaredError:      "the mean squared error",
	}[l.Type], "the network's own")
	if l.Smoothing > 0 {
		name += fmt.Sprintf(", against labels smoothed by %g", l.Smoothing)
	}
	if l.Weighted {
		name += ", weighted by class"
	}
	return name + l.Targets()
}

// Targets says what the loss of a regression is taken of, as in " of standardised targets".
func (l Loss) Targets() string {
	switch {
	case l.Units == nil:
		return ""
	case l.Standardised:
		return " of standardised targets"
	case l.Unit() != 1:
		return fmt.Sprintf(" of targets divided by %g", l.Unit())
	}
	return " of the source's targets"
}

// UnderNoise returns the expected error against labels of which a fraction p is drawn anew among K
// classes, given the error e against the clean ones: (1 − p)·e + p·(K − 1)/K.
func (r Run) UnderNoise(e float64) float64 {
	if r.LabelNoise == 0 {
		return e
	}
	return (1-r.LabelNoise)*e + r.LabelNoise*r.atRandom()
}

// atRandom is the error of a class drawn at random. It is NaN if the number of classes is not known.
func (r Run) atRandom() float64 {
	if r.Classes == 0 {
		return math.NaN()
	}
	return float64(r.Classes-1) / float64(r.Classes)
}

// Has reports whether the run recorded a key, with a number or without.
func (r Run) Has(key string) bool {
	return slices.ContainsFunc(r.Values, func(v gengap.Record) bool { return v.Key == key })
}

// number is NaN for a key that is undefined or was not recorded.
func (r Run) number(key string) float64 {
	if v := r.Value(key); v.Undefined == "" {
		return v.Number
	}
	return math.NaN()
}

// Score is like Value for the run's own keys, but derives a key that the run did not record from its other values,
// where it can. Runs of format 1 need this. Their baseline is then the best constant for the test rows themselves, and
// their gap under label noise is against noisy labels on both sides.
func (r Run) Score(key string) gengap.Record {
	noisy := r.LabelNoise > 0 && !r.Has("noisy_test_error")
	if r.Has(key) && (key != "gap" || !noisy) {
		return r.Value(key)
	}
	x := math.NaN()
	switch {
	case key == "noisy_test_error" && noisy:
		x = r.UnderNoise(r.number("test_error"))
	case key == "gap" && noisy:
		x = r.UnderNoise(r.number("test_error")) - r.number("train_error")
	case key == "baseline_error":
		x = r.commonestInTest()
	case key == "baseline_rmse":
		x = r.testSpread()
	case key == "baseline_r2" && r.testSpread() > 0:
		x = 0
	case key == "test_r2":
		x = 1 - math.Pow(r.Score("test_rmse").Number/r.testSpread(), 2)
	case key == "train_rmse", key == "validation_rmse", key == "test_rmse":
		if r.Classes == 0 && r.Loss.Type == squaredError && len(r.Loss.Units) == 1 {
			x = r.Loss.Unit() * math.Sqrt(r.number(key[:len(key)-len("rmse")]+"loss"))
		}
	}
	if !kernel.Finite(x) {
		why := cmp.Or(r.Value(key).Undefined, r.Value("test_error").Undefined, "the run did not record it")
		return gengap.Record{Value: measures.Value{Key: key, Number: math.NaN(), Undefined: why}}
	}
	return gengap.Record{Value: measures.Value{Key: key, Number: x}, Step: r.Value("train_loss").Step}
}

// commonestInTest is the error of always answering the test rows' commonest class, or NaN if it is not known.
func (r Run) commonestInTest() float64 {
	recalls := detail.Recalls(r.Value("test_error").Details)
	most := 0
	all := 0
	if len(recalls) == 0 {
		return math.NaN()
	}
	for _, c := range recalls {
		most, all = max(most, c.Rows), all+c.Rows
	}
	if all != r.TestRows {
		return math.NaN()
	}
	return float64(all-most) / float64(all)
}

// predicted returns the targets and the predictions that were kept of the test rows, in the source's
// units. Both are nil unless the run is a regression with one output.
func (r Run) predicted() (truths, predictions []float64) {
	d, _ := r.Value("test_loss").Detail(detail.Predicted)
	if d.Facts["targets"] != 1 {
		return nil, nil
	}
	d = detail.InSourceUnits(d, r.Loss.Unit())
	return d.Column("true").Numbers, d.Column("predicted").Numbers
}

// testSpread is the standard deviation of the test rows' targets, or NaN unless all of them were kept.
func (r Run) testSpread() float64 {
	truths, _ := r.predicted()
	if len(truths) == 0 || len(truths) != r.TestRows {
		return math.NaN()
	}
	return stat.PopStdDev(truths, nil)
}

// constant returns the one answer that the network gives on the test rows, or "" if it gives several.
// A regression counts as constant if its predictions span a thousandth of what the targets span.
func (r Run) constant() string {
	if truths, predictions := r.predicted(); len(truths) > 1 && len(predictions) > 1 {
		if floats.Max(predictions)-floats.Min(predictions) < 1e-3*(floats.Max(truths)-floats.Min(truths)) {
			return Digits(predictions[0], 4)
		}
		return ""
	}
	// Where the test rows have one class, one answer may be the right one.
	confusion, _ := r.Value("test_error").Detail(detail.Confusion)
	truths, answers := confusion.Column("true").Numbers, confusion.Column("predicted").Numbers
	if len(truths) == 0 || len(answers) == 0 || floats.Min(truths) == floats.Max(truths) || floats.Min(answers) != floats.Max(answers) ||
		floats.Sum(confusion.Column("rows").Numbers) != confusion.Facts["rows"] {
		return ""
	}
	classes, _ := r.Value("test_error").Detail(detail.Classes)
	if i, names := slices.Index(classes.Column("class").Numbers, answers[0]), classes.Column("name").Text; 0 <= i && i < len(names) {
		return `"` + names[i] + `"`
	}
	return ""
}

// A ScoreTable sets a run's errors beside the baseline's.
type ScoreTable struct {
	Columns []string // the headings of each line's Scores
	Lines   []ScoreLine
}

// A ScoreLine is that of a split, or of the baseline.
type ScoreLine struct {
	Name   string
	Rows   int             // 0 if they are not known
	Scores []gengap.Record // one that is not known has no key
	Remark string
}

// Scores returns the table of the final weights.
func (r Run) Scores() ScoreTable {
	t, suffixes := ScoreTable{Columns: []string{"loss", "error"}}, []string{"_loss", "_error"}
	if r.Classes == 0 {
		t.Columns, suffixes = []string{"loss", "RMSE", "R²"}, []string{"_loss", "_rmse", "_r2"}
	}
	add := func(name, prefix string, rows int, remark string) {
		prefix, also, _ := strings.Cut(prefix, "/")
		line := ScoreLine{name, rows, make([]gengap.Record, len(suffixes)), remark}
		known := false
		for i, suffix := range suffixes {
			if v := r.Score(strings.TrimSuffix(prefix+suffix+"/"+also, "/")); v.Undefined == "" || r.Has(v.Key) {
				line.Scores[i], known = v, known || v.Undefined == "" || rows > 0
			}
		}
		if known {
			t.Lines = append(t.Lines, line)
		}
	}
	var noisy, clean string
	if r.LabelNoise > 0 {
		noisy, clean = "noisy labels", "clean labels"
		if before := r.Value("clean_train_error"); before.Undefined == "" {
			noisy += "; " + Percent(before) + " on the clean"
		}
	}
	add("train", "train", r.TrainRows, noisy)
	add("noisy test", "noisy_test", r.TestRows, "expected under the same noise")
	add("validation", "validation", r.ValidationRows, clean)
	add("test", "test", r.TestRows, clean)
	add("baseline", "baseline", r.TestRows, "always "+r.BaselineAnswer())
	for _, name := range r.AlsoTests() {
		var rows int
		_, _ = fmt.Sscanf(r.Value("test_loss/"+name).Options, "rows=%d", &rows) // or they are not known
		add(name, "test/"+name, rows, "more test rows")
	}
	return t
}

// AlsoTests returns the names of the further test rows that the run was scored on.
func (r Run) AlsoTests() (names []string) {
	for _, v := range r.Values {
		if name, ok := strings.CutPrefix(v.Key, "test_loss/"); ok {
			names = append(names, name)
		}
	}
	return names
}

// BaselineAnswer says what the baseline answers for every row.
func (r Run) BaselineAnswer() string {
	switch {
	case r.Classes != 0 && r.Has("baseline_error"):
		return "the commonest class"
	case r.Classes != 0:
		return "the commonest test class"
	case r.Has("baseline_rmse"):
		return "the mean"
	}
	return "the test mean"
}

// Units says in which units the table of scores is.
func (r Run) Units() string {
	if r.Classes != 0 {
		return "The loss is " + r.Loss.String() + "."
	}
	return "The loss is " + r.Loss.String() + ". The RMSE is in the source's units."
}

// Recalls returns the recall of each class on the test rows, as far as the run kept it.
func (r Run) Recalls() []detail.Recall { return detail.Recalls(r.Value("test_error").Details) }
