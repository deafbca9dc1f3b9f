package observe

import (
	"context"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// scores are what a pass over a split gave at a step.
type scores struct {
	step        int
	losses      []float32
	predictions []int     // in classification
	outputs     []float32 // [rows, outputs], of the test rows only
}

// scoresOf evaluates the network on a split, unless it already has at this step.
func (r *Registry) scoresOf(ctx context.Context, split string, rows *data.Rows) (scores, error) {
	if s, ok := r.scores[split]; ok && s.step == r.step() {
		return s, nil
	}
	evaluator, err := r.snapshot.Evaluator()
	if err != nil {
		return scores{}, err
	}
	values, err := evaluator.Run(ctx, rows, nil, evaluator.Graph().Losses, evaluator.Graph().Output)
	if err != nil {
		return scores{}, err
	}
	s := scores{step: r.step(), losses: values[0]}
	if classes := r.snapshot.Recorder.Data.Classes(); classes > 0 {
		s.predictions = network.Classes(values[1], classes)
	}
	if strings.HasPrefix(split, "test") {
		s.outputs = values[1]
	}
	r.scores[split] = s
	limit.ReclaimGarbage()
	return s, nil
}

// EvaluateInDetail logs the basic keys of the step shown and the baseline's, with details: the worst-fitted
// rows, and the predictions on the test rows, or on the training rows if there are none.
func (r *Registry) EvaluateInDetail(ctx context.Context) error {
	if err := r.Evaluate(ctx); err != nil {
		return err
	}
	if err := r.baseline(ctx); err != nil {
		return err
	}
	if err := r.weightedErrors(ctx); err != nil {
		return err
	}
	set := r.snapshot.Recorder.Data
	if err := r.attachDetails(ctx, "train", set.Train(), set.Test().Len() == 0); err != nil {
		return err
	}
	return r.attachDetails(ctx, "test", set.Test(), true)
}

func (r *Registry) attachDetails(ctx context.Context, split string, rows *data.Rows, withPredictions bool) error {
	if loss, _ := r.Log.Latest(split + "_loss"); loss.Undefined != "" {
		return nil
	}
	s, err := r.scoresOf(ctx, split, rows)
	if err != nil {
		return err
	}
	set := r.snapshot.Recorder.Data
	worst := measures.Rows{From: rows, Index: detail.Highest(s.losses)}
	outputs, err := r.outputs(ctx, worst)
	if err != nil {
		return err
	}
	ofLoss := []measures.Detail{detail.WorstOf(set, worst, s.losses, outputs)}
	switch {
	case !withPredictions:
	case set.Classes() > 0:
		r.Log.Attach(split+"_error", detail.ConfusionOf(set, rows, s.predictions))
	default:
		some := detail.Scattered(set, rows)
		if outputs, err = r.outputs(ctx, some); err != nil {
			return err
		}
		ofLoss = append(ofLoss, detail.PredictedOf(set, some, outputs))
	}
	r.Log.Attach(split+"_loss", ofLoss)
	return r.snapshot.Recorder.Device.Err()
}

// outputs asks for the losses too, so that it runs the plan that scoring has compiled.
func (r *Registry) outputs(ctx context.Context, rows measures.Rows) ([]float32, error) {
	evaluator, err := r.snapshot.Evaluator()
	if err != nil {
		return nil, err
	}
	values, err := evaluator.Run(ctx, rows.From, rows.Index, evaluator.Graph().Losses, evaluator.Graph().Output)
	if err != nil {
		return nil, err
	}
	return values[1], nil
}
