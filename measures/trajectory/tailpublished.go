package trajectory

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// published returns the tail index as the code of Şimşekli et al. 2019 computes it.
//
// The rows are cut, in their order, into P minibatches. Their gradients minus the mean of
// those gradients are laid end to end, which makes N = P·parameters numbers X. Each Y is the sum
// of m of them in a row, m being the largest divisor of N up to √N. Then
//
//	1/α = (mean ln(|Y| + ε) − mean ln(|X| + ε))/ln m, with ε = 2⁻⁵².
//
// A weight that no row reaches has X = 0, which counts as ln ε = −36 and lowers α.
func (t TailIndex) published(ctx context.Context, v measures.View, batch int) (measures.Value, error) {
	rows := v.Sample(cmp.Or(t.PublishedRows, measures.All))
	batches := slices.Collect(slices.Chunk(rows.Index, batch))
	if len(batches) < 2 {
		return measures.Value{Undefined: fmt.Sprintf("a minibatch of %d takes all %d rows, so there is no noise", batch, rows.Len())}, nil
	}
	mean, err := meanOfBatches(ctx, v, rows, batch)
	if err != nil {
		return measures.Value{}, err
	}
	noise := make([]float32, len(mean))
	blocks := newPublishedBlocks(int64(len(batches)) * int64(len(mean)))
	for i, index := range batches {
		measures.ReportProgress(ctx, i, len(batches))
		if err := v.LossGradient(ctx, measures.Rows{From: rows.From, Index: index}, noise); err != nil {
			return measures.Value{}, err
		}
		for k := range noise {
			noise[k] -= mean[k]
		}
		blocks.add(noise)
	}
	return blocks.index(), nil
}

// meanOfBatches returns the mean of the minibatches' gradients, in which a short last one counts in full.
func meanOfBatches(ctx context.Context, v measures.View, rows measures.Rows, batch int) ([]float32, error) {
	full := rows.Len() / batch
	mean, last := make([]float32, v.Setup().Params), make([]float32, v.Setup().Params)
	err := v.LossGradient(ctx, measures.Rows{From: rows.From, Index: rows.Index[:full*batch]}, mean)
	if err != nil || full*batch == rows.Len() {
		return mean, err
	}
	err = v.LossGradient(ctx, measures.Rows{From: rows.From, Index: rows.Index[full*batch:]}, last)
	for k := range mean {
		mean[k] += (last[k] - mean[k]) / float32(full+1)
	}
	return mean, err
}

// publishedBlocks accumulates the block sums of a stream of numbers X, without storing them.
type publishedBlocks struct {
	count, length int64 // N and m
	seen, zeros   int64
	sum           float64 // of the block that is being filled
	logsX, logsY  float64
}

func newPublishedBlocks(count int64) *publishedBlocks {
	length := int64(math.Sqrt(float64(count)))
	for count%length != 0 {
		length--
	}
	return &publishedBlocks{count: count, length: length}
}

func (b *publishedBlocks) add(numbers []float32) {
	const epsilon = 0x1p-52
	// Logarithms are most of the cost, so one is taken of each product of seven absolute values, which cannot overflow.
	for group := range slices.Chunk(numbers, 7) {
		product := 1.0
		for _, x := range group {
			product *= math.Abs(float64(x)) + epsilon
			b.sum += float64(x)
			if x == 0 {
				b.zeros++
			}
			b.seen++
			if b.seen == b.length {
				b.logsY += math.Log(math.Abs(b.sum) + epsilon)
				b.sum, b.seen = 0, 0
			}
		}
		b.logsX += math.Log(product)
	}
}

func (b *publishedBlocks) index() measures.Value {
	count, length := float64(b.count), float64(b.length)
	excess := b.logsY/(count/length) - b.logsX/count
	switch {
	case !kernel.Finite(excess):
		return measures.Value{Undefined: errGradient.Error()}
	case b.length < 2 || b.zeros == b.count || excess <= 0:
		return measures.Value{Undefined: noGrowth}
	}
	return measures.Value{
		Number: math.Log(length) / excess,
		Note:   fmt.Sprintf("as the authors' code has it, with the %.2g%% of the noise that is exactly 0", 100*float64(b.zeros)/count),
	}
}
