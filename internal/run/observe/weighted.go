package observe

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

// weightedErrors logs the errors of a run with class weights, with each row counted by its class's weight.
// Such a run may give up plain accuracy for the sake of rare classes, so these say whether it learnt.
// Their baseline always answers the class with the most weight in the training rows.
func (r *Registry) weightedErrors(ctx context.Context) error {
	set, weights := r.snapshot.Recorder.Data, r.snapshot.network().ClassWeights
	if weights == nil {
		return nil
	}
	totals := make([]float64, len(weights))
	for row := range set.Train().Len() {
		totals[set.Train().Label(row)] += weights[set.Train().Label(row)]
	}
	heaviest := slices.Index(totals, slices.Max(totals))
	for _, split := range []struct {
		name, baselineKey string
		rows              *data.Rows
		reads             measures.Split
	}{{"train", "baseline_weighted_train_error", set.Train(), ""}, {"test", "baseline_weighted_error", set.Test(), measures.TestRows}} {
		plain, err := r.Value(ctx, split.name+"_error")
		if err != nil {
			return err
		}
		s, err := r.scoresOf(ctx, split.name, split.rows)
		if err != nil {
			return err
		}
		own := measures.Value{Key: "weighted_" + split.name + "_error", Undefined: plain.Undefined, Reads: split.reads}
		baseline := measures.Value{Key: split.baselineKey, Undefined: plain.Undefined, Reads: split.reads}
		own.Number, own.StdErr = weightedError(s.predictions, split.rows, weights)
		baseline.Number, _ = weightedError(slices.Repeat([]int{heaviest}, split.rows.Len()), split.rows, weights)
		if split.reads == "" {
			own.StdErr = 0 // the training rows are no sample of anything
		}
		r.Log.Add(r.step(), "", own, baseline)
	}
	return nil
}

// weightedError returns Σ w·[wrong]/Σ w and its approximate standard error. That is Agresti and Coull's,
// for Kish's effective number of rows, (Σ w)²/Σ w².
func weightedError(predictions []int, rows *data.Rows, weights []float64) (rate, stdErr float64) {
	var wrong, total, squares float64
	for row, predicted := range predictions {
		w := weights[rows.Label(row)]
		total += w
		squares += w * w
		if predicted != rows.Label(row) {
			wrong += w
		}
	}
	rate = wrong / total
	n := total * total / squares
	p := (rate*n + 2) / (n + 4)
	return rate, math.Sqrt(p * (1 - p) / (n + 4))
}
