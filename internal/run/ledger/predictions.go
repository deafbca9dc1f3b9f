package ledger

import (
	"context"

	"github.com/gengap/gengap/data"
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

// scoresOf passes over a split, unless it has at the step shown.
func (b *Book) scoresOf(ctx context.Context, split string, rows *data.Rows) (scores, error) {
	if s, ok := b.scores[split]; ok && s.step == b.step() {
		return s, nil
	}
	evaluator, err := b.scene.Evaluator()
	if err != nil {
		return scores{}, err
	}
	values, err := evaluator.Run(ctx, rows, nil, evaluator.Graph().Losses, evaluator.Graph().Output)
	if err != nil {
		return scores{}, err
	}
	s := scores{step: b.step(), losses: values[0]}
	if classes := b.scene.Recorder.Data.Classes(); classes > 0 {
		s.predictions = network.Classes(values[1], classes)
	}
	if split == "test" {
		s.outputs = values[1]
	}
	b.scores[split] = s
	return s, nil
}

// Explain logs the basic keys of the step shown and the baseline's, with details: the worst-fitted
// rows, and the predictions on the test rows, or on the training rows if there are none.
func (b *Book) Explain(ctx context.Context) error {
	if err := b.Evaluate(ctx); err != nil {
		return err
	}
	if err := b.baseline(ctx); err != nil {
		return err
	}
	set := b.scene.Recorder.Data
	if err := b.explain(ctx, "train", set.Train(), set.Test().Len() == 0); err != nil {
		return err
	}
	return b.explain(ctx, "test", set.Test(), true)
}

func (b *Book) explain(ctx context.Context, split string, rows *data.Rows, withPredictions bool) error {
	if loss, _ := b.Log.Latest(split + "_loss"); loss.Undefined != "" {
		return nil
	}
	s, err := b.scoresOf(ctx, split, rows)
	if err != nil {
		return err
	}
	set := b.scene.Recorder.Data
	worst := measures.Rows{From: rows, Index: detail.Highest(s.losses)}
	outputs, err := b.outputs(ctx, worst)
	if err != nil {
		return err
	}
	ofLoss := []measures.Detail{detail.WorstOf(set, worst, s.losses, outputs)}
	switch {
	case !withPredictions:
	case set.Classes() > 0:
		b.Log.attach(split+"_error", detail.ConfusionOf(set, rows, s.predictions))
	default:
		some := detail.Scattered(set, rows)
		if outputs, err = b.outputs(ctx, some); err != nil {
			return err
		}
		ofLoss = append(ofLoss, detail.PredictedOf(set, some, outputs))
	}
	b.Log.attach(split+"_loss", ofLoss)
	return b.scene.Recorder.Device.Err()
}

// outputs asks for the losses too, so that it runs the plan that scoring has compiled.
func (b *Book) outputs(ctx context.Context, rows measures.Rows) ([]float32, error) {
	evaluator, err := b.scene.Evaluator()
	if err != nil {
		return nil, err
	}
	values, err := evaluator.Run(ctx, rows.From, rows.Index, evaluator.Graph().Losses, evaluator.Graph().Output)
	if err != nil {
		return nil, err
	}
	return values[1], nil
}
