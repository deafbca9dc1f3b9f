package trajectory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// TailIndex is the index α of a stable law fitted to the noise of minibatch
// gradients at fixed weights: 2 for Gaussian noise, and less for heavier tails.
// The headline sums blocks of samples within each coordinate. The part /pooled
// sums the same samples across coordinates, and /dropped counts the coordinates
// without noise, which both leave out. /published is the estimator of Şimşekli et al.
// 2019, to compare with their figures. Zero values mean defaults.
type TailIndex struct {
	Samples int            `help:"how many minibatches to draw; it is rounded down to whole blocks (default 1024)"`
	Batch   int            `help:"the rows in a minibatch (default: as in training)"`
	Rows    measures.Count `help:"the training rows that minibatches are drawn from, or all (default 2000)"`

	PublishedRows measures.Count `help:"how many training rows /published uses, each once (default all, as in the authors' code)"`
}

const (
	fewestSamples = 4 // two blocks of two
	mostSamples   = 1 << 24
)

// Name returns tail_index.
func (TailIndex) Name() string { return "tail_index" }

// Plan checks the options.
func (t TailIndex) Plan(s measures.Setup) (measures.Plan, error) {
	t = t.filled()
	switch {
	case t.Samples < fewestSamples || t.Samples > mostSamples:
		return measures.Plan{}, fault.Inputf("samples must be from %d to %d, not %d", fewestSamples, mostSamples, t.Samples)
	case t.Batch < 0:
		return measures.Plan{}, fault.Inputf("batch must be positive, not %d", t.Batch)
	case t.Rows > 0 && t.Batch >= int(t.Rows):
		return measures.Plan{}, fault.Inputf("batch must be less than rows, or there is no noise: not batch=%d and rows=%d", t.Batch, t.Rows)
	}
	keys := []string{t.Name(), t.Name() + "/pooled", t.Name() + "/dropped", t.Name() + "/published"}
	return measures.Plan{Keys: keys, Options: t, Memory: s.Copies(16)}, cmp.Or(t.Rows.Fill(0), t.PublishedRows.Fill(0))
}

func (t TailIndex) filled() TailIndex {
	t.Samples, t.Rows = cmp.Or(t.Samples, 1024), cmp.Or(t.Rows, measures.DefaultRows)
	return t
}

// Measure returns the indices at the view's weights.
func (t TailIndex) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := t.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	t = t.filled()
	batch := cmp.Or(t.Batch, v.Optimizer().Batch)
	draw, err := t.noise(ctx, v, batch)
	if err != nil {
		return nil, err
	}
	found, err := fitTails(ctx, t.Samples, v.Setup().Params, draw)
	if err != nil {
		return nil, err
	}
	published, err := t.published(ctx, v, batch)
	if err != nil {
		return nil, err
	}
	published.Key = plan.Keys[3]
	return []measures.Value{
		found.within.index(plan.Keys[0], fmt.Sprintf("of minibatches of %d rows", batch)),
		found.pooled.index(plan.Keys[1], "coordinates of unequal scales lower this, even if their noise is Gaussian"),
		{Key: plan.Keys[2], Number: float64(found.dropped)},
		published,
	}, nil
}

// noise returns a function that draws a minibatch, independently of the others,
// and gives its gradient minus that of all the rows.
func (t TailIndex) noise(ctx context.Context, v measures.View, batch int) (func(dst []float32) error, error) {
	rows, rng := v.Sample(t.Rows), v.Random(t.Name())
	if batch >= rows.Len() {
		return nil, measures.Undefined("a minibatch of %d takes all %d rows, so there is no noise", batch, rows.Len())
	}
	mean := make([]float32, v.Setup().Params)
	if err := v.LossGradient(ctx, rows, mean); err != nil {
		return nil, err
	}
	deck := make([]int, rows.Len())
	for i := range deck {
		deck[i] = rows.At(i)
	}
	return func(dst []float32) error {
		for i := range batch {
			j := i + rng.IntN(len(deck)-i)
			deck[i], deck[j] = deck[j], deck[i]
		}
		err := v.LossGradient(ctx, measures.Rows{From: rows.From, Index: deck[:batch]}, dst)
		for k := range dst {
			dst[k] -= mean[k]
		}
		return err
	}, nil
}
