package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/run/store"
)

// Number returns a key's final value, or NaN if the run has none.
func (r Run) Number(key string) float64 {
	if v, ok := r.Values[key]; ok && v.Undefined == "" {
		return v.Number
	}
	return math.NaN()
}

// learntNothing applies store.Unfitted to a finished run. A run of format 1 did not record how
// the best constant does on its training rows, so an upper limit on that stands in: a run that
// learnt nothing may then be missed, but one that learnt is not taken for it.
func (r Run) learntNothing(h store.Header) bool {
	if _, recorded := r.Values["baseline_train_loss"]; recorded {
		return store.Unfitted(r.Number)
	}
	baselineKey, limit := "baseline_train_error", r.limitOnConstantError
	if h.Sizes.Classes == 0 {
		baselineKey, limit = "baseline_train_loss", r.limitOnConstantLoss
	}
	return store.Unfitted(func(key string) float64 {
		if key == baselineKey || key == "baseline_error" && h.Sizes.Classes > 0 {
			return limit(h)
		}
		return r.Number(key)
	})
}

// standardErrors is how far above an estimate from the test rows its upper limit lies.
const standardErrors = 3

// limitOnConstantError bounds the training error of always guessing the commonest class. Among K
// classes that is at most 1 − 1/K. The confusion matrix gives a lower figure for unequal classes,
// if the test rows are drawn and labelled as the training rows are.
func (r Run) limitOnConstantError(h store.Header) float64 {
	limit := 1 - 1/float64(h.Sizes.Classes)
	if _, noisy := r.Values["clean_train_error"]; noisy || field(h.Data, "options", "test_data") != "" {
		return limit
	}
	confusion := r.detail("test_error", detail.Confusion)
	truths, predictions, counts := column(confusion, "true"), column(confusion, "predicted"), column(confusion, "rows")
	if len(counts) == 0 || len(truths) != len(counts) || len(predictions) != len(counts) {
		return limit
	}
	rows, ofClass, commonest := confusion.Facts["rows"], map[float64]float64{}, 0.0
	for i, count := range counts {
		ofClass[truths[i]] += count
		commonest = max(commonest, ofClass[truths[i]])
	}
	estimate := 1 - commonest/rows
	if estimate > 0 && slices.Min(predictions) == slices.Max(predictions) {
		// The network is itself a constant on the test rows, so little more evidence is needed.
		return min(limit, max(0, estimate-math.Sqrt(estimate*(1-estimate)/rows)))
	}
	// The root of a count has the standard error ½, even where the count is small.
	return min(limit, math.Pow(math.Sqrt(rows-commonest)+standardErrors/2.0, 2)/rows)
}

// limitOnConstantLoss bounds the training loss of the best constant, from the targets and the
// predictions that the run kept of its test rows. It is NaN where those do not tell.
func (r Run) limitOnConstantLoss(h store.Header) float64 {
	kept := r.detail("test_loss", detail.Predicted)
	truths, predictions := column(kept, "true"), column(kept, "predicted")
	if len(truths) < 2 || len(predictions) != len(truths) || kept.Facts["targets"] != 1 {
		return math.NaN()
	}
	mean, variance := stat.MeanVariance(truths, nil)
	if stat.Variance(predictions, nil) < variance/400 {
		// Predictions with under 1/20 of the targets' standard deviation cannot take a tenth off a constant's squared error.
		return 0
	}
	if field(h.Settings, "loss", "@type") != "nn.SquaredError" || kept.Facts["source_units"] != 0 || field(h.Data, "options", "test_data") != "" {
		return math.NaN()
	}
	squares := make([]float64, len(truths))
	for i, y := range truths {
		squares[i] = (y - mean) * (y - mean)
	}
	return variance + standardErrors*stat.StdErr(stat.StdDev(squares, nil), float64(len(squares)))
}

// detail returns a table behind one of the run's values. It is empty if the folder has none that can be read.
func (r Run) detail(key, name string) store.Table {
	all, _ := store.Folder(r.Dir).Details()
	for _, d := range all {
		i := slices.IndexFunc(d.Tables, func(t store.Table) bool { return t.Name == name })
		if i >= 0 && d.Key == key && d.Step == r.Values[key].Step {
			return d.Tables[i]
		}
	}
	return store.Table{}
}

func column(t store.Table, name string) []float64 {
	if i := slices.IndexFunc(t.Columns, func(c store.Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i].Numbers
	}
	return nil
}

// field returns the text under some names in a tree of stored settings, if there is one.
func field(tree any, names ...string) string {
	for _, name := range names {
		fields, _ := tree.(map[string]any)
		tree = fields[name]
	}
	text, _ := tree.(string)
	return text
}
