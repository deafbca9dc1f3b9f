package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/measures"
)

func sized(what string, x []float32, want int) error {
	if len(x) != want {
		return fmt.Errorf("%s has %d numbers, and should have %d", what, len(x), want)
	}
	return nil
}

func (v View) answer(ctx context.Context, q network.GradientRequest, dst []float32) error {
	evaluator, err := v.snapshot.Evaluator()
	if err = cmp.Or(err, ctx.Err(), sized("the gradient", dst, v.snapshot.network().Params.Size())); err != nil {
		return err
	}
	return evaluator.Gradient(q, dst)
}

func (v View) LossGradient(ctx context.Context, rows measures.Rows, dst []float32) error {
	if err := v.checkRows(rows); err != nil {
		return err
	}
	batches := slices.Collect(slices.Chunk(indexOf(rows), v.snapshot.network().GradientBatch()))
	return v.meanGradient(ctx, network.GradientRequest{Source: rows.From}, batches, dst)
}

// meanGradient asks a question of each batch, and averages the answers over all their rows.
func (v View) meanGradient(ctx context.Context, q network.GradientRequest, batches [][]int, dst []float32) error {
	if len(batches) == 1 {
		q.Rows = batches[0]
		return v.answer(ctx, q, dst)
	}
	sum, rows := make([]float64, len(dst)), 0
	for _, q.Rows = range batches {
		if err := v.answer(ctx, q, dst); err != nil {
			return err
		}
		for i, g := range dst {
			sum[i] += float64(g) * float64(len(q.Rows))
		}
		rows += len(q.Rows)
	}
	for i := range dst {
		dst[i] = float32(sum[i] / float64(rows))
	}
	return nil
}

func (v View) ofRow(ctx context.Context, q network.GradientRequest, from *data.Rows, row int, dst []float32) error {
	q.Source, q.Rows = from, []int{row}
	if err := cmp.Or(v.checkRows(measures.Rows{From: from, Index: q.Rows}), sized("the mix", q.Mix, v.snapshot.network().Outputs)); err != nil {
		return err
	}
	return v.answer(ctx, q, dst)
}

func (v View) OutputGradient(ctx context.Context, from *data.Rows, row int, mix, dst []float32) error {
	return v.ofRow(ctx, network.GradientRequest{Quantity: network.MixedOutput, Mix: mix}, from, row, dst)
}

func (v View) TangentProduct(ctx context.Context, from *data.Rows, row int, mix, direction, dst []float32) error {
	if err := cmp.Or(v.checkInputsMove(), sized("the direction", direction, v.snapshot.Recorder.Data.Features())); err != nil {
		return err
	}
	return v.ofRow(ctx, network.GradientRequest{Quantity: network.MixedSlope, Mix: mix, Direction: direction}, from, row, dst)
}

func indexOf(rows measures.Rows) []int {
	index := make([]int, rows.Len())
	for i := range index {
		index[i] = rows.At(i)
	}
	return index
}

func (v View) LossSlopes(ctx context.Context, rows measures.Rows, direction []float32) (*tensor.Dense, error) {
	evaluator, err := v.snapshot.Evaluator()
	if err = cmp.Or(err, v.checkRows(rows), sized("the direction", direction, v.snapshot.network().Params.Size())); err != nil {
		return nil, err
	}
	if !v.snapshot.network().FirstOrderOnly {
		slopes, err := evaluator.Slopes(ctx, rows.From, indexOf(rows), direction)
		if err != nil {
			return nil, err
		}
		return dense(slopes, len(slopes)), nil
	}
	slopes, gradient := make([]float32, rows.Len()), make([]float32, len(direction))
	for i := range slopes {
		if err := v.answer(ctx, network.GradientRequest{Source: rows.From, Rows: []int{rows.At(i)}}, gradient); err != nil {
			return nil, err
		}
		sum := 0.0
		for j, g := range gradient {
			sum += float64(g) * float64(direction[j])
		}
		slopes[i] = float32(sum)
	}
	return dense(slopes, len(slopes)), nil
}

func (v View) Hessian(ctx context.Context, rows measures.Rows) (measures.Operator, error) {
	evaluator, err := v.snapshot.Evaluator()
	if err = cmp.Or(err, v.checkRows(rows)); err != nil {
		return nil, err
	}
	hessian, err := evaluator.Hessian(ctx, rows.From, indexOf(rows), v.keptBytes())
	if err != nil {
		return nil, err
	}
	return v.operator(hessian), nil
}

// keptBytes is how much a Hessian may keep between its products. It changes their speed, and not their bits.
func (v View) keptBytes() int64 {
	return int64(min(float64(v.snapshot.Recorder.Memory)/2, limit.Room()/8))
}

func (v View) operator(hessian *network.Directional) measures.Operator {
	size := v.snapshot.network().Params.Size()
	return func(ctx context.Context, dst, x []float32) error {
		if err := cmp.Or(sized("the vector", x, size), sized("the product", dst, size)); err != nil {
			return err
		}
		return hessian.Product(ctx, dst, x)
	}
}
