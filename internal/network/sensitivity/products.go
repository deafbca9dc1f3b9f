package sensitivity

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// An Operator is the tangent sensitivity of any network, known by its products
// with directions in the space of inputs. It is for one goroutine.
type Operator struct {
	product func(row int, mix, direction, dst []float32) error

	mix, direction, image []float32
}

// NewOperator returns that of the given rows, which it numbers from 0. It calls
// tick after each product.
func NewOperator(ctx context.Context, v measures.View, rows measures.Rows, tick func()) *Operator {
	setup := v.Setup()
	return &Operator{
		product: func(row int, mix, direction, dst []float32) error {
			defer tick()
			return v.TangentProduct(ctx, rows.From, rows.At(row), mix, direction, dst)
		},
		mix:       make([]float32, setup.Data.Outputs()),
		direction: make([]float32, setup.Data.Features()),
		image:     make([]float32, setup.Params),
	}
}

// Sum stands for the sum of the outputs, where one output may be named.
const Sum = -1

// apply sets the image to S·direction, and returns its squared norm.
func (o *Operator) apply(row, output int) (float64, error) {
	for k := range o.mix {
		o.mix[k] = 0
		if output == Sum || output == k {
			o.mix[k] = 1
		}
	}
	if err := o.product(row, o.mix, o.direction, o.image); err != nil {
		return 0, err
	}
	square := kernel.SumSquares(o.image)
	if math.IsNaN(square) || math.IsInf(square, 0) {
		return 0, measures.Undefined("the tangent sensitivity overflows, or a weight is not finite")
	}
	return square, nil
}

func (o *Operator) pointAlong(feature int) {
	clear(o.direction)
	o.direction[feature] = 1
}

// Column returns ∂²f/∂θ∂x[feature], f being the sum of the outputs. It is valid
// until the next call of any method.
func (o *Operator) Column(row, feature int) ([]float32, error) {
	o.pointAlong(feature)
	_, err := o.apply(row, Sum)
	return o.image, err
}

// Norms returns what [Evaluator.Norms] does for one row, from a product for each
// feature and output.
func (o *Operator) Norms(row int) (summed, perOutput float64, err error) {
	squares, sum := make([]float64, len(o.mix)), make([]float64, len(o.image))
	for feature := range o.direction {
		o.pointAlong(feature)
		clear(sum)
		for output := range squares {
			square, err := o.apply(row, output)
			if err != nil {
				return 0, 0, err
			}
			squares[output] += square
			for i, s := range o.image {
				sum[i] += float64(s)
			}
		}
		summed += kernel.SumSquares(sum)
	}
	for _, square := range squares {
		perOutput += math.Sqrt(square)
	}
	return math.Sqrt(summed), perOutput / float64(len(squares)), nil
}

// Probes are independent values of ‖Su‖², with u uniform on the sphere of radius
// √features. The expectation of each is ‖S‖_F².
type Probes []float64

// Probe returns count probes of one row.
func (o *Operator) Probe(row, output, count int, random *rand.Rand) (Probes, error) {
	probes := make(Probes, 0, count)
	for range count {
		for j := range o.direction {
			o.direction[j] = float32(random.NormFloat64())
		}
		square, err := o.apply(row, output)
		if err != nil {
			return nil, err
		}
		if square > 0 {
			square *= float64(len(o.direction)) / kernel.SumSquares(o.direction)
		}
		probes = append(probes, square)
	}
	return probes, nil
}

// Norm estimates ‖S‖_F from two probes or more, and the variance of that estimate.
// The root of their mean is too low, by a term in 1/probes that the jackknife removes.
func (p Probes) Norm() (norm, variance float64) {
	m, total := float64(len(p)), floats.Sum(p)
	pseudo := make([]float64, len(p))
	for i, square := range p {
		pseudo[i] = m*math.Sqrt(total/m) - (m-1)*math.Sqrt((total-square)/(m-1))
	}
	norm, variance = stat.MeanVariance(pseudo, nil)
	return norm, max(variance, 0) / m
}
