package classical

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
)

// ErrSingular is matched by the error for a kernel matrix whose condition number is above
// 10¹³, where a solution would be mostly rounding error.
var ErrSingular = errors.New("the kernel matrix is singular, to within rounding")

// A KernelMachine is the function f(x) = Σ αᵢ·k(x, xᵢ).
type KernelMachine struct {
	kernel         Kernel
	centres, alpha *mat.Dense
	norm           float64
}

// KernelInterpolant returns the function of least RKHS norm with f(xᵢ) = yᵢ. At an input
// that occurs more than once, it takes the mean of the targets.
func KernelInterpolant(x, y mat.Matrix, k Kernel) (*KernelMachine, error) {
	return KernelRidge(x, y, 0, k)
}

// KernelRidge returns the function that minimises Σ‖f(xᵢ) − yᵢ‖² + λ‖f‖², which has
// α = (K + λI)⁻¹y; λ is scikit-learn's alpha. At λ = 0 it is [KernelInterpolant].
// It needs 8n² bytes for n rows.
func KernelRidge(x, y mat.Matrix, lambda float64, k Kernel) (*KernelMachine, error) {
	if err := checkNonNegative("the ridge", lambda); err != nil {
		return nil, err
	}
	if k == nil {
		return nil, fault.Inputf("the kernel is nil")
	}
	inputs, targets, err := copyPair(x, y)
	if err != nil {
		return nil, err
	}
	centres, fitted, counts := mergeRepeats(inputs, targets)
	m := &KernelMachine{kernel: k, centres: centres, alpha: mat.DenseCopyOf(fitted)}
	gram, err := m.against(centres)
	if err != nil {
		return nil, err
	}
	for i, count := range counts {
		gram.Set(i, i, gram.At(i, i)+lambda/count)
	}
	u, ok := cholesky(gram)
	if !ok {
		return nil, fmt.Errorf("%w: use a smaller bandwidth, or a ridge above %g", ErrSingular, lambda)
	}
	lapack64.Potrs(u, m.alpha.RawMatrix())
	if lambda > 0 {
		if fitted, err = m.Predict(centres); err != nil {
			return nil, err
		}
	}
	// αᵀKα is not negative, but for rounding.
	m.norm = math.Sqrt(max(0, floats.Dot(m.alpha.RawMatrix().Data, fitted.RawMatrix().Data)))
	return m, nil
}

// Norm returns the RKHS norm √(αᵀKα), its square summed over the outputs.
func (m *KernelMachine) Norm() float64 { return m.norm }

// Predict implements Predictor.
func (m *KernelMachine) Predict(x mat.Matrix) (*mat.Dense, error) {
	queries, err := copyQueries(x, m.centres.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	return inBatches(queries, m.alpha.RawMatrix().Cols, func(dst, batch *mat.Dense) error {
		k, err := m.against(batch)
		if err == nil {
			dst.Copy(product(strided(k), strided(m.alpha)))
		}
		return err
	})
}

// against returns the kernel between the rows of x and the centres.
func (m *KernelMachine) against(x *mat.Dense) (*mat.Dense, error) {
	k, err := m.kernel.Matrix(x, m.centres)
	if err != nil {
		return nil, err
	}
	rows, cols := x.RawMatrix().Rows, m.centres.RawMatrix().Rows
	if k == nil || k.RawMatrix().Rows != rows || k.RawMatrix().Cols != cols {
		return nil, fault.Inputf("the kernel gave no %d×%d matrix for %d and %d rows", rows, cols, rows, cols)
	}
	return k, checkFinite("the kernel matrix", k)
}

// mergeRepeats returns the distinct rows of x, their mean targets, and how often each occurs.
func mergeRepeats(x, y *mat.Dense) (distinct, means *mat.Dense, counts []float64) {
	var inputs, targets []float64
	var key []byte
	places, outputs := map[string]int{}, y.RawMatrix().Cols
	for i := range x.RawMatrix().Rows {
		key = key[:0]
		for _, v := range x.RawRowView(i) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) // adding 0 turns −0 into 0
		}
		if at, seen := places[string(key)]; seen {
			floats.Add(targets[at*outputs:][:outputs], y.RawRowView(i))
			counts[at]++
			continue
		}
		places[string(key)] = len(counts)
		inputs = append(inputs, x.RawRowView(i)...)
		targets = append(targets, y.RawRowView(i)...)
		counts = append(counts, 1)
	}
	for i := range targets {
		targets[i] /= counts[i/outputs]
	}
	return mat.NewDense(len(counts), x.RawMatrix().Cols, inputs), mat.NewDense(len(counts), outputs, targets), counts
}
