package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// WeightNorm is the Frobenius norm of the weights, each counted once.
func (o Operator) WeightNorm() float64 { return floats.Norm(o.Weight, 2) }

// Frobenius is that of A, in which a convolution's weights recur at each place.
// For a dense layer it equals WeightNorm.
func (o Operator) Frobenius() float64 { return math.Sqrt(floats.Sum(o.rowSums(square))) }

// MaxRowSum is the largest absolute row sum of A, a row being one output neuron:
// the operator norm from ℓ∞ to ℓ∞.
func (o Operator) MaxRowSum() float64 { return slices.Max(o.rowSums(math.Abs)) }

// RowNormSum is the sum of the Euclidean norms of A's rows: ‖Aᵀ‖₂,₁ as Bartlett,
// Foster and Telgarsky write it.
func (o Operator) RowNormSum() float64 { return sumOfRoots(o.rowSums(square)) }

// ColumnNormSum is the sum of the Euclidean norms of A's columns, ‖A‖₂,₁.
func (o Operator) ColumnNormSum() float64 {
	return sumOfRoots(o.Map(square).Transpose(ones(o.Out.Len())))
}

// rowSums returns Σⱼ f(Aᵢⱼ) for each row, given that f(0) = 0.
func (o Operator) rowSums(f func(float64) float64) []float64 { return o.Map(f).Apply(ones(o.In.Len())) }

func square(x float64) float64 { return x * x }

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func sumOfRoots(squares []float64) (sum float64) {
	for _, s := range squares {
		sum += math.Sqrt(s)
	}
	return sum
}
