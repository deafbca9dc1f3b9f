package tangent

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
)

const (
	heldGradients = 1 << 26 // numbers: 256 MB
	widenedDepth  = 512     // parameters of each gradient are made float64 at a time
	stripRows     = 24      // of a Gram matrix go to one goroutine
)

// features takes the Gram matrices of the gradients of a sample of rows. If they
// do not all fit in memory, it holds two panels of them, and takes some again.
type features struct {
	rows             measures.Rows
	outputs, classes int
	params           int
	panel            int // rows
	held             []float32
	tick             func()
}

// newFeatures holds at most budget numbers, or two gradients if that is more. Its
// progress is that of two calls of kernels.
func newFeatures(ctx context.Context, setup measures.Setup, rows measures.Rows, budget int) *features {
	f := &features{rows: rows, outputs: setup.Data.Outputs(), classes: setup.Data.Classes(), params: setup.Params, panel: rows.Len()}
	if rows.Len()*f.params > budget {
		f.panel = max(1, budget/f.params/2)
	}
	f.held = make([]float32, min(rows.Len(), 2*f.panel)*f.params)
	panels := (rows.Len() + f.panel - 1) / f.panel
	f.tick = ticker(ctx, panels*(panels+1)*(f.outputs+min(f.classes, 1)))
	return f
}

// kernels are the Gram matrices at one set of weights.
type kernels struct {
	mean   *mat.SymDense // over the outputs
	signed *mat.SymDense // of the true output less the mean of the others; nil in regression
}

func (f *features) kernels(ctx context.Context, v measures.View) (kernels, error) {
	k := kernels{mean: mat.NewSymDense(f.rows.Len(), nil)}
	for output := range f.outputs {
		if err := f.addGram(ctx, v, k.mean, func(int) []float32 { return f.mix(output, 0) }); err != nil {
			return k, err
		}
	}
	k.mean.ScaleSym(1/float64(f.outputs), k.mean)
	if trace := k.mean.Trace(); math.IsNaN(trace) || math.IsInf(trace, 0) {
		return k, measures.Undefined("a gradient at step %d is not finite", v.Step())
	}
	if f.classes == 0 {
		return k, nil
	}
	k.signed = mat.NewSymDense(f.rows.Len(), nil)
	return k, f.addGram(ctx, v, k.signed, func(row int) []float32 {
		return f.mix(f.rows.From.Label(row), -1/float32(f.classes-1))
	})
}

// mix weighs one output by 1, and the others alike.
func (f *features) mix(output int, others float32) []float32 {
	mix := make([]float32, f.outputs)
	for k := range mix {
		mix[k] = others
	}
	mix[output] = 1
	return mix
}

// addGram adds the inner products of the gradients of each row's mix of outputs.
func (f *features) addGram(ctx context.Context, v measures.View, gram *mat.SymDense, mix func(row int) []float32) error {
	n := f.rows.Len()
	whole := kernel.RowMajor(gram.RawSymmetric().Data, n, n)
	load := func(dst []float32, first int) (panel kernel.Matrix[float32], err error) {
		panel = kernel.RowMajor(dst, min(f.panel, n-first), f.params)
		for i := 0; err == nil && i < panel.Rows; i++ {
			row := f.rows.At(first + i)
			err = v.OutputGradient(ctx, f.rows.From, row, mix(row), dst[i*f.params:][:f.params])
		}
		return panel, err
	}
	for i := 0; i < n; i += f.panel {
		a, err := load(f.held, i)
		for j := i; err == nil && j < n; j += f.panel {
			b := a
			if j > i {
				b, err = load(f.held[f.panel*f.params:], j)
			}
			if err == nil {
				err = addProducts(ctx, whole.Slice(i, i+a.Rows, j, j+b.Rows), a, b, i == j, v.Threads())
			}
			f.tick()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addProducts adds a·bᵀ to c in float64. If a is b, it leaves out most of what lies
// below the diagonal.
func addProducts(ctx context.Context, c kernel.Matrix[float64], a, b kernel.Matrix[float32], same bool, threads int) error {
	multipliers := make([]kernel.Multiplier[float64], max(threads, 1))
	var left, right kernel.Matrix[float64]
	for from := 0; from < a.Cols; from += widenedDepth {
		to := min(from+widenedDepth, a.Cols)
		if left = widened(left.Data, a, from, to); same {
			right = left
		} else {
			right = widened(right.Data, b, from, to)
		}
		err := parallel.For(ctx, threads, (b.Rows+stripRows-1)/stripRows, func(worker, strip int) {
			first, end, rows := strip*stripRows, min((strip+1)*stripRows, b.Rows), a.Rows
			if same {
				rows = end
			}
			multipliers[worker].MulAdd(c.Slice(0, rows, first, end), left.Slice(0, rows, 0, to-from), right.Slice(first, end, 0, to-from).T())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// widened returns columns from … to−1 of m in float64, reusing a buffer.
func widened(buffer []float64, m kernel.Matrix[float32], from, to int) kernel.Matrix[float64] {
	buffer = buffer[:0]
	for i := range m.Rows {
		buffer, _ = kernel.Widen(buffer, m.Data[i*m.RowStride:][from:to])
	}
	return kernel.RowMajor(buffer, m.Rows, to-from)
}
