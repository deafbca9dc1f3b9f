package classical

import (
	"context"
	"reflect"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/parallel"
)

// copyOf returns a contiguous copy of a caller's matrix, which must hold finite numbers.
func copyOf(name string, m mat.Matrix) (*mat.Dense, error) {
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fault.Inputf("%s is nil", name)
	}
	if rows, cols := m.Dims(); rows == 0 || cols == 0 {
		return nil, fault.Inputf("%s is empty", name)
	}
	dense := mat.DenseCopyOf(m)
	return dense, checkFinite(name, dense)
}

func checkFinite(name string, m *mat.Dense) error {
	for i := range m.RawMatrix().Rows {
		for j, x := range m.RawRowView(i) {
			if !kernel.Finite(x) {
				return fault.Inputf("%s holds %v in row %d, column %d", name, x, i, j)
			}
		}
	}
	return nil
}

// copyPair returns copies of training inputs and their targets.
func copyPair(x, y mat.Matrix) (inputs, targets *mat.Dense, err error) {
	if inputs, err = copyOf("x", x); err != nil {
		return nil, nil, err
	}
	if targets, err = copyOf("y", y); err != nil {
		return nil, nil, err
	}
	if n, m := inputs.RawMatrix().Rows, targets.RawMatrix().Rows; n != m {
		return nil, nil, fault.Inputf("x has %d rows, but y has %d", n, m)
	}
	return inputs, targets, nil
}

// copyQueries returns a copy of the inputs given to a learner that was fitted on so many columns.
func copyQueries(x mat.Matrix, columns int) (*mat.Dense, error) {
	queries, err := copyOf("x", x)
	if err == nil && queries.RawMatrix().Cols != columns {
		return nil, fault.Inputf("x has %d columns, but the learner was fitted on %d", queries.RawMatrix().Cols, columns)
	}
	return queries, err
}

func checkNonNegative(name string, x float64) error {
	if x < 0 || !kernel.Finite(x) {
		return fault.Inputf("%s is %v; it must be finite, and at least 0", name, x)
	}
	return nil
}

func widen(dst []float64, src []float32) {
	for i := range dst {
		dst[i] = float64(src[i])
	}
}

func strided(m *mat.Dense) kernel.Matrix[float64] {
	raw := m.RawMatrix()
	return kernel.Matrix[float64]{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, RowStride: raw.Stride, ColStride: 1}
}

func rowsOf(m *mat.Dense, from, to int) *mat.Dense {
	return m.Slice(from, to, 0, m.RawMatrix().Cols).(*mat.Dense)
}

// blockSize is how many rows or columns make one thread's task.
const blockSize = 256

// multipliers are kept, as making one takes longer than a small fit.
var multipliers = sync.Pool{New: func() any { return new(kernel.Multiplier[float64]) }}

// inBlocks covers 0 … n−1 with calls of do, on every core.
func inBlocks(n int, do func(m *kernel.Multiplier[float64], from, to int)) {
	// Only a cancelled context makes For fail.
	_ = parallel.For(context.Background(), runtime.GOMAXPROCS(0), (n+blockSize-1)/blockSize, func(_, i int) {
		m := multipliers.Get().(*kernel.Multiplier[float64])
		defer multipliers.Put(m)
		do(m, i*blockSize, min((i+1)*blockSize, n))
	})
}

// product returns a·b.
func product(a, b kernel.Matrix[float64]) *mat.Dense {
	c := mat.NewDense(a.Rows, b.Cols, nil)
	inBlocks(a.Rows, func(m *kernel.Multiplier[float64], from, to int) {
		m.Mul(strided(c).Slice(from, to, 0, b.Cols), a.Slice(from, to, 0, a.Cols), b)
	})
	return c
}

// gramOf returns a·aᵀ.
func gramOf(a kernel.Matrix[float64]) *mat.Dense {
	n := a.Rows
	gram := mat.NewDense(n, n, nil)
	g := strided(gram)
	inBlocks(n, func(m *kernel.Multiplier[float64], from, to int) {
		m.Mul(g.Slice(0, to, from, to), a.Slice(0, to, 0, a.Cols), a.Slice(from, to, 0, a.Cols).T())
		kernel.Transpose(g.Slice(from, to, 0, from), g.Slice(0, from, from, to))
	})
	return gram
}

// eachRow calls do for every row of m, in parallel.
func eachRow(m *mat.Dense, do func(i int, row []float64)) {
	inBlocks(m.RawMatrix().Rows, func(_ *kernel.Multiplier[float64], from, to int) {
		for i := from; i < to; i++ {
			do(i, m.RawRowView(i))
		}
	})
}

// inBatches returns the outputs that predict writes for the queries, a batch at a time, so
// that its matrix of queries against training rows stays small.
func inBatches(queries *mat.Dense, outputs int, predict func(dst, batch *mat.Dense) error) (*mat.Dense, error) {
	rows := queries.RawMatrix().Rows
	size := blockSize * min(8, runtime.GOMAXPROCS(0))
	all := mat.NewDense(rows, outputs, nil)
	for from := 0; from < rows; from += size {
		to := min(from+size, rows)
		if err := predict(rowsOf(all, from, to), rowsOf(queries, from, to)); err != nil {
			return nil, err
		}
	}
	return all, nil
}
