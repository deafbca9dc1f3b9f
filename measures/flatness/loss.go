package flatness

import (
	"context"
	"fmt"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// A meanLoss is the loss whose shape is measured.
//
// With batch normalisation a network has two. Training minimises the one in which each
// minibatch is normalised by its own statistics. The other has the running statistics
// frozen, and is often ten times as curved: it sees directions, such as the scale of a
// layer, that the batch's statistics would undo.
type meanLoss struct {
	rows    measures.Rows
	batches []measures.Rows // a partition of the rows, or nil if the statistics are frozen
}

func hasBatchNorm(s measures.Setup) bool { return layers.Of(s).Any(layers.Layer.IsNormalisation) }

// hasTwoLosses reports whether the loss as trained is known, and differs from the frozen one.
// An import does not say in what batches it was trained.
func hasTwoLosses(s measures.Setup) bool {
	return !s.Imported && layers.Of(s).Any(func(l layers.Layer) bool { return l.IsNormalisation() && !l.FrozenStatistics })
}

// lossAsTrained returns the loss that training minimises, on the given rows.
func lossAsTrained(v measures.View, rows measures.Rows) meanLoss {
	if !hasTwoLosses(v.Setup()) {
		return meanLoss{rows: rows}
	}
	return meanLoss{rows, Batches(v, rows)}
}

// sampleAsTrained is lossAsTrained on a sample of the training rows.
func sampleAsTrained(v measures.View, n measures.Count) meanLoss {
	return lossAsTrained(v, v.Sample(measures.Count(rowsAsTrained(v.Setup(), n))))
}

// rowsAsTrained returns the size of a sample. Where batches matter it grows to a whole
// number of them, so that each has the size that it has in training.
func rowsAsTrained(s measures.Setup, n measures.Count) int {
	total := s.Data.Train().Len()
	if size := s.Optimizer.Batch; hasTwoLosses(s) && size > 0 {
		return min(total, (n.Of(total)+size-1)/size*size)
	}
	return n.Of(total)
}

// Batches splits rows into minibatches of the run's size, in an order that the data seed
// fixes. If less than half a batch is left over, the last two share their rows evenly.
// [Hessian] and [Sharpness] take the statistics of batch normalisation from these.
func Batches(v measures.View, rows measures.Rows) (batches []measures.Rows) {
	s := v.Setup()
	source := random.New(s.Data.Recipe().Options.Seed, "measured batches").At(0)
	order := source.Perm(rows.Len())
	full := max(1, s.Optimizer.Batch)
	for i, place := range order {
		order[i] = rows.At(place)
	}
	for len(order) > 0 {
		size := min(full, len(order))
		if left := len(order) - size; left > 0 && 2*left < full {
			size = (len(order) + 1) / 2
		}
		batches = append(batches, measures.Rows{From: rows.From, Index: order[:size:size]})
		order = order[size:]
	}
	return batches
}

// note says which of its losses a network with batch normalisation or test views was measured by.
func (l meanLoss) note(s measures.Setup) string {
	switch {
	case l.batches != nil && s.Views > 1:
		return "of the loss as trained, on one view, " + l.statistics(s)
	case s.Views > 1 && hasBatchNorm(s):
		return "of the mean over the test views, with the statistics of batch normalisation frozen, as in evaluation"
	case s.Views > 1:
		return "of the mean over the test views, as in evaluation; training sees one view at a time"
	case l.batches != nil:
		return "of the loss as trained, " + l.statistics(s)
	case hasBatchNorm(s):
		return "with the statistics of batch normalisation frozen, as in evaluation"
	}
	return ""
}

// statistics says which of them the loss as trained has.
func (l meanLoss) statistics(s measures.Setup) string {
	text := fmt.Sprintf("with the statistics of batches of %d rows", l.batches[0].Len())
	if layers.Of(s).Any(func(l layers.Layer) bool { return l.FrozenStatistics }) {
		text += ", and the running ones in frozen layers"
	}
	return text
}

// at returns the loss at a view's weights. With frozen statistics it also returns the outputs.
func (l meanLoss) at(ctx context.Context, v measures.View) (loss float64, outputs []float32, err error) {
	if l.batches == nil {
		r, err := v.Probe(ctx, measures.Probe{Rows: l.rows})
		if err != nil {
			return 0, nil, err
		}
		return trainer.Mean(r.Losses.Float32s()), r.Outputs.Float32s(), nil
	}
	objective, err := v.BatchLoss(l.batches)
	if err == nil {
		loss, err = objective.Loss(ctx)
	}
	return loss, nil, err
}

func (l meanLoss) gradient(ctx context.Context, v measures.View, dst []float32) error {
	if l.batches == nil {
		return v.LossGradient(ctx, l.rows, dst)
	}
	objective, err := v.BatchLoss(l.batches)
	if err != nil {
		return err
	}
	return objective.Gradient(ctx, dst)
}

func (l meanLoss) hessian(ctx context.Context, v measures.View) (measures.Operator, error) {
	if l.batches == nil {
		return v.Hessian(ctx, l.rows)
	}
	objective, err := v.BatchLoss(l.batches)
	if err != nil {
		return nil, err
	}
	return objective.Hessian(ctx)
}
