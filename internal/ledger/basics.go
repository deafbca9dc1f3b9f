package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/kernel"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// Evaluate logs the basic keys of the step shown.
func (b *Book) Evaluate(ctx context.Context) error {
	for _, key := range b.basics {
		if _, err := b.Value(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// basic logs a basic key, and those that come from the same pass over a split.
func (b *Book) basic(ctx context.Context, key string) error {
	set := b.scene.Recorder.Data
	switch split, _, _ := strings.Cut(strings.TrimPrefix(key, "clean_"), "_"); {
	case key == "gap" && set.Classes() > 0:
		return b.gap(ctx, key, "_error")
	case key == "gap", key == "loss_gap":
		return b.gap(ctx, key, "_loss")
	case split == "train":
		return b.score(ctx, split, set.Train())
	case split == "test":
		return b.score(ctx, split, set.Test())
	default:
		return b.score(ctx, split, set.Validation())
	}
}

func (b *Book) gap(ctx context.Context, key, of string) error {
	train, err := b.Value(ctx, "train"+of)
	if err != nil {
		return err
	}
	test, err := b.Value(ctx, "test"+of)
	if err == nil {
		b.Log.Add(b.step(), "", measures.Value{Key: key, Number: test.Number - train.Number, Undefined: test.Undefined})
	}
	return err
}

func (b *Book) score(ctx context.Context, split string, rows *data.Rows) error {
	s, err := b.scoresOf(ctx, split, rows)
	if err != nil {
		return err
	}
	loss, undefined := trainer.Mean(s.losses), ""
	switch {
	case rows.Len() == 0:
		undefined = "there are no " + split + " rows"
	case !kernel.Finite(loss) && split == "train":
		return fmt.Errorf("%w: the loss over all rows is %v", trainer.ErrDiverged, loss)
	case !kernel.Finite(loss):
		undefined = "the network's outputs overflow on " + split + " rows"
	}
	add := func(key string, number float64) {
		if slices.Contains(b.basics, key) {
			b.Log.Add(b.step(), "", measures.Value{Key: key, Number: number, Undefined: undefined})
		}
	}
	add(split+"_loss", loss)
	add(split+"_error", errorRate(s.predictions, rows.Label))
	add("clean_"+split+"_error", errorRate(s.predictions, rows.CleanLabel))
	return nil
}

func errorRate(predictions []int, label func(row int) int) float64 {
	wrong := 0
	for row, predicted := range predictions {
		if predicted != label(row) {
			wrong++
		}
	}
	return float64(wrong) / float64(len(predictions))
}
