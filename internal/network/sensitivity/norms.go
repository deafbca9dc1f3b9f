package sensitivity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
)

// batchRows go through the forward pass together.
const batchRows = 48

// wideLayer is the number of weights from which the threads share each product, and not the rows:
// a worker keeps its own copy of the active weights.
const wideLayer = 1 << 22

// An Evaluator gives ‖S(x)‖_F for the rows of one network.
type Evaluator struct {
	network network
	half    matrix // see halfGram
}

// NewEvaluator does the work that all rows share.
func NewEvaluator(described []measures.Layer, weights, statistics []measures.Tensor) (*Evaluator, error) {
	n, err := newNetwork(layers.New(nil, described), weights, statistics)
	if err != nil {
		return nil, err
	}
	return &Evaluator{network: n, half: halfGram(n[0].weight)}, nil
}

// Norms returns two numbers for each row: ‖S(x)‖_F with f the sum of the outputs,
// and the mean over outputs of that norm with f one output. input is called from
// several goroutines, and may fill and return the buffer, which fits one row.
func (e *Evaluator) Norms(ctx context.Context, rows int, input func(row int, buffer []float32) []float32, threads int) (summed, perOutput []float64, err error) {
	summed, perOutput = make([]float64, rows), make([]float64, rows)
	batches := (rows + batchRows - 1) / batchRows
	threads, perWorker := max(threads, 1), 1
	if slices.ContainsFunc(e.network[1:], func(b block) bool { return len(b.weight.Data) >= wideLayer }) {
		threads, perWorker = 1, threads
	}
	workers, failures := make([]*worker, threads), make([]error, batches)
	var done atomic.Int64
	err = parallel.For(ctx, threads, batches, func(id, batch int) {
		if workers[id] == nil {
			workers[id] = newWorker(e, perWorker)
		}
		first, end := batch*batchRows, min(rows, (batch+1)*batchRows)
		if failures[batch] = workers[id].load(first, end, input); failures[batch] != nil {
			return
		}
		for row := first; row < end && ctx.Err() == nil; row++ {
			summed[row], perOutput[row] = workers[id].norms(row - first)
		}
		measures.ReportProgress(ctx, int(done.Add(1)), batches)
	})
	if err = cmp.Or(err, cmp.Or(failures...)); err != nil {
		return nil, nil, err
	}
	if total := floats.Sum(summed) + floats.Sum(perOutput); math.IsNaN(total) || math.IsInf(total, 0) {
		return nil, nil, measures.Undefined("the tangent sensitivity overflows")
	}
	return summed, perOutput, nil
}

// Inputs returns the function with which Norms reads some rows.
func Inputs(rows measures.Rows) func(i int, buffer []float32) []float32 {
	return func(i int, buffer []float32) []float32 {
		rows.From.Input(rows.At(i), buffer)
		return buffer
	}
}

// halfGram returns the lower triangle of W·Wᵀ with its diagonal halved, or an
// empty matrix if W has no more columns than rows.
//
// Every Jacobian is some A·W₁, and a row a of A gives it a row of squared length
// a·W₁·W₁ᵀ·aᵀ = 2·a·H·aᵀ. So the narrower A can be carried in its place.
func halfGram(w matrix) (h matrix) {
	if w.Cols <= w.Rows {
		return h
	}
	p := newPass(nil, 1)
	p.product(&h, w, w.T())
	for i := range h.Rows {
		rowOf(h, i)[i] /= 2
		clear(rowOf(h, i)[i+1:])
	}
	return h
}
