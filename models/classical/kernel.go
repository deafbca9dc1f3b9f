package classical

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
)

// A Kernel is a positive definite function of two inputs.
type Kernel interface {
	// Matrix returns a new matrix of k(aᵢ, bⱼ), for the rows of a and b.
	Matrix(a, b mat.Matrix) (*mat.Dense, error)
}

// Gaussian is the kernel exp(−‖x − x′‖₂²/2σ²), σ being the Bandwidth. It is scikit-learn's
// rbf with gamma = 1/2σ².
type Gaussian struct{ Bandwidth float64 }

// Matrix implements Kernel.
func (k Gaussian) Matrix(a, b mat.Matrix) (*mat.Dense, error) {
	return radial(a, b, k.Bandwidth, euclidean, func(r float64) float64 { return r * r / 2 })
}

// Laplacian is the kernel exp(−‖x − x′‖₂/σ), σ being the Bandwidth. That is the one of the
// literature on interpolation, and not scikit-learn's laplacian, which needs Manhattan.
type Laplacian struct {
	Bandwidth float64
	Manhattan bool // use ‖x − x′‖₁, as scikit-learn does, with gamma = 1/σ
}

// Matrix implements Kernel.
func (k Laplacian) Matrix(a, b mat.Matrix) (*mat.Dense, error) {
	distances := euclidean
	if k.Manhattan {
		distances = manhattan
	}
	return radial(a, b, k.Bandwidth, distances, func(r float64) float64 { return r })
}

func checkBandwidth(bandwidth float64) error {
	if bandwidth <= 0 || !kernel.Finite(bandwidth) {
		return fault.Inputf("the bandwidth is %v; it must be finite, and above 0", bandwidth)
	}
	return nil
}

// radial returns the matrix of exp(−decay(distance/bandwidth)).
func radial(a, b mat.Matrix, bandwidth float64, distances func(a, b *mat.Dense) *mat.Dense, decay func(float64) float64) (*mat.Dense, error) {
	if err := checkBandwidth(bandwidth); err != nil {
		return nil, err
	}
	right, err := copyOf("x", b)
	if err != nil {
		return nil, err
	}
	left, err := copyQueries(a, right.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	k := distances(left, right)
	eachRow(k, func(_ int, row []float64) {
		for j, d := range row {
			row[j] = math.Exp(-decay(d / bandwidth))
		}
	})
	return k, nil
}

// euclidean returns ‖aᵢ − bⱼ‖₂, from ‖a‖² + ‖b‖² − 2a·b unless that cancels. Equal rows give exactly 0.
func euclidean(a, b *mat.Dense) *mat.Dense {
	squares := make([]float64, b.RawMatrix().Rows)
	eachRow(b, func(j int, row []float64) { squares[j] = floats.Dot(row, row) })
	distances := product(strided(a), strided(b).T())
	eachRow(distances, func(i int, row []float64) {
		from := a.RawRowView(i)
		own := floats.Dot(from, from)
		for j, dot := range row {
			if square := own + squares[j] - 2*dot; square > 1e-4*(own+squares[j])+1e-280 {
				row[j] = math.Sqrt(square)
			} else {
				row[j] = floats.Distance(from, b.RawRowView(j), 2)
			}
		}
	})
	return distances
}

// manhattan returns ‖aᵢ − bⱼ‖₁.
func manhattan(a, b *mat.Dense) *mat.Dense {
	distances := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Rows, nil)
	eachRow(distances, func(i int, row []float64) {
		for j := range row {
			row[j] = floats.Distance(a.RawRowView(i), b.RawRowView(j), 1)
		}
	})
	return distances
}
