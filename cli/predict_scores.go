package cli

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// scores returns the predictor's values, with the baseline's, and in regression the RMSE and R². A model
// keeps no training labels, so the baseline is the best constant for the labelled rows themselves.
func (all answers) scores() []measures.Value {
	if all.Labelled == 0 {
		return nil
	}
	if len(all.rows.Encoder.ClassNames()) == 0 {
		return slices.Concat(all.Values, all.regressionScores())
	}
	commonest := slices.MaxFunc(all.recalls(), func(a, b detail.Recall) int { return a.Rows - b.Rows })
	baseline := measures.Value{Key: "baseline_error", Number: float64(all.Labelled-commonest.Rows) / float64(all.Labelled)}
	return slices.Concat(all.Values, []measures.Value{baseline})
}

// recalls counts the labelled rows of each of the model's classes. It is nil in regression, and without labels.
func (all answers) recalls() (recalls []detail.Recall) {
	if all.Labelled == 0 {
		return nil
	}
	for _, name := range all.rows.Encoder.ClassNames() {
		recalls = append(recalls, detail.Recall{Class: name})
	}
	for i, one := range all.Rows {
		if label := all.rows.Label(i); 0 <= label && label < len(recalls) {
			recalls[label].Rows++
			if one.Index == label {
				recalls[label].Right++
			}
		}
	}
	return recalls
}

// regressionScores are in the source's units. The RMSE of the rows' own mean is the root of their
// variance, averaged over the outputs, and its R² is 0.
func (all answers) regressionScores() []measures.Value {
	units := all.rows.Encoder.TargetUnits()
	truths, row := make([][]float64, len(units)), make([]float32, len(units))
	for i := range all.Rows {
		all.rows.Target(i, row)
		if math.IsNaN(float64(row[0])) {
			continue
		}
		for k, y := range row {
			truths[k] = append(truths[k], float64(y))
		}
	}
	variance := 0.0
	for k, unit := range units {
		variance += stat.PopVariance(truths[k], nil) * unit * unit / float64(len(units))
	}
	return []measures.Value{all.RMSE, all.R2, {Key: "baseline_rmse", Number: math.Sqrt(variance)}, {Key: "baseline_r2", Undefined: all.R2.Undefined}}
}

// verdict returns sentences that compare the error with the baseline's, or nil if there are no labels.
func (all answers) verdict() []string {
	if all.Labelled == 0 {
		return nil
	}
	scores := map[string]gengap.Record{}
	for _, v := range all.scores() {
		scores[v.Key] = gengap.Record{Value: v}
	}
	rows := counted(all.Labelled, "row")
	if len(all.rows.Encoder.ClassNames()) == 0 && scores["r2"].Undefined != "" { // their mean would be no guess
		return []string{fmt.Sprintf("On the %s with a target, the RMSE is %s in the source's units.", rows, figure(scores["rmse"]))}
	}
	if len(all.rows.Encoder.ClassNames()) == 0 {
		return []string{fmt.Sprintf("On the %s with a target, the RMSE is %s in the source's units, and R² is %s. Always answering their mean "+
			"gives an RMSE of %s. The loss%s is %s.", rows, figure(scores["rmse"]), figure(scores["r2"]), figure(scores["baseline_rmse"]),
			wording.LossOf("", all.rows.Encoder).Targets(), figure(scores["loss"]))}
	}
	wrong := grouped(int(math.Round(scores["error"].Number * float64(all.Labelled))))
	sentences := []string{fmt.Sprintf("On the %s with a label, the error is %s (%s wrong), and the loss is %s. Always answering their commonest "+
		"class gives an error of %s.", rows, percent(scores["error"]), wrong, figure(scores["loss"]), percent(scores["baseline_error"]))}
	if line := wording.RecallLine(all.recalls()); line != "" {
		sentences = append(sentences, line)
	}
	return sentences
}
