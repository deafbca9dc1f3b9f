package observe

import (
	"cmp"
	"context"
	"errors"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/measures"
)

// A batchLoss is the mean loss over batches that are each normalised by their own statistics.
type batchLoss struct {
	view    View
	from    *data.Rows
	batches [][]int
}

func (v View) BatchLoss(batches []measures.Rows) (measures.Objective, error) {
	if len(batches) == 0 {
		return nil, measures.Undefined("there are no rows to evaluate")
	}
	loss := batchLoss{view: v, from: batches[0].From}
	for _, batch := range batches {
		if err := v.checkRows(batch); err != nil {
			return nil, err
		}
		if batch.From != loss.from {
			return nil, errors.New("the batches are not all from one split")
		}
		loss.batches = append(loss.batches, indexOf(batch))
	}
	return loss, nil
}

func (b batchLoss) Loss(ctx context.Context) (float64, error) {
	evaluator, err := b.view.snapshot.Evaluator()
	if err != nil {
		return 0, err
	}
	sum, rows := 0.0, 0
	for _, batch := range b.batches {
		losses, err := evaluator.BatchLosses(b.from, batch)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		for _, loss := range losses {
			sum += float64(loss)
		}
		rows += len(batch)
	}
	return sum / float64(rows), nil
}

func (b batchLoss) Gradient(ctx context.Context, dst []float32) error {
	return b.view.meanGradient(ctx, network.GradientRequest{Source: b.from, Batched: true}, b.batches, dst)
}

func (b batchLoss) Hessian(ctx context.Context) (measures.Operator, error) {
	evaluator, err := b.view.snapshot.Evaluator()
	if err != nil {
		return nil, err
	}
	hessian, err := evaluator.BatchHessian(ctx, b.from, b.batches, b.view.keptBytes())
	if err != nil {
		return nil, err
	}
	return b.view.operator(hessian), nil
}
