package classical

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/random"
)

// A FeatureMap is a fixed function of each input row.
type FeatureMap interface {
	// Map returns the features of the rows of x, [rows, features].
	Map(x mat.Matrix) (*mat.Dense, error)
}

// ReLUFeatures are √(2/Count)·max(0, ω·x) with ω ~ N(0, I/d), for inputs of d columns.
// As Count grows, ⟨φ(x), φ(x′)⟩ tends to ‖x‖‖x′‖(sin θ + (π − θ)cos θ)/(πd), θ being their angle.
//
// With the same seed, a smaller Count gives the first features of a larger one, up to the factor √(2/Count).
type ReLUFeatures struct {
	Count int
	Seed  uint64
}

// Map implements FeatureMap.
func (f ReLUFeatures) Map(x mat.Matrix) (*mat.Dense, error) {
	features, err := project(x, f.Count, random.New(f.Seed, "relu features"))
	if err != nil {
		return nil, err
	}
	_, columns := x.Dims()
	scale := math.Sqrt(2 / float64(f.Count) / float64(columns))
	values := features.RawMatrix().Data
	for i, v := range values {
		values[i] = scale * max(0, v)
	}
	return features, nil
}

// FourierFeatures are √(2/Count)·cos(ω·x + b), with ω ~ N(0, I/Bandwidth²) and b uniform on
// [0, 2π]. As Count grows, ⟨φ(x), φ(x′)⟩ tends to the [Gaussian] kernel of that bandwidth,
// and the norm of a fit to that of the kernel's machine.
//
// With the same seed, a smaller Count gives the first features of a larger one, up to the factor √(2/Count).
type FourierFeatures struct {
	Count     int
	Bandwidth float64
	Seed      uint64
}

// Map implements FeatureMap.
func (f FourierFeatures) Map(x mat.Matrix) (*mat.Dense, error) {
	if err := checkBandwidth(f.Bandwidth); err != nil {
		return nil, err
	}
	features, err := project(x, f.Count, random.New(f.Seed, "fourier features"))
	if err != nil {
		return nil, err
	}
	phases := make([]float64, f.Count)
	source := random.New(f.Seed, "fourier phases").At(0)
	for j := range phases {
		phases[j] = 2 * math.Pi * source.Float64()
	}
	scale := math.Sqrt(2 / float64(f.Count))
	eachRow(features, func(_ int, row []float64) {
		for j, v := range row {
			row[j] = scale * math.Cos(v/f.Bandwidth+phases[j])
		}
	})
	return features, nil
}

// project returns the products of the rows of x with count standard normal directions,
// of which the j-th is drawn from step j of the stream.
func project(x mat.Matrix, count int, stream random.Stream) (*mat.Dense, error) {
	inputs, err := copyOf("x", x)
	if err != nil {
		return nil, err
	}
	rows, cols := inputs.Dims()
	if count < 1 || count > math.MaxInt32 {
		return nil, fault.Inputf("the count of features is %d; it must be from 1 to %d", count, math.MaxInt32)
	}
	products := mat.NewDense(rows, count, nil)
	inBlocks(count, func(m *kernel.Multiplier[float64], from, to int) {
		directions := mat.NewDense(to-from, cols, nil)
		words := make([]uint32, 2*cols)
		draws := make([]float32, cols)
		for j := from; j < to; j++ {
			clear(draws)
			kernel.Words(words, stream, uint64(j), 0)
			kernel.AddGaussian(draws, words[:cols], words[cols:], 1)
			widen(directions.RawRowView(j-from), draws)
		}
		m.Mul(strided(products).Slice(0, rows, from, to), strided(inputs), strided(directions).T())
	})
	return products, nil
}
