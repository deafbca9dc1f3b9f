package network

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/random"
)

// A scheme draws a weight, in PyTorch's order.
type scheme func(dst []float32, e Entry, source *random.Source)

var schemes = map[string]scheme{
	"pytorch":       uniform(func(in, _ float64) float64 { return 1 / (3 * in) }),
	"he":            normal(func(in, _ float64) float64 { return 2 / in }),
	"he-uniform":    uniform(func(in, _ float64) float64 { return 2 / in }),
	"xavier":        uniform(func(in, out float64) float64 { return 2 / (in + out) }),
	"xavier-normal": normal(func(in, out float64) float64 { return 2 / (in + out) }),
	"lecun":         normal(func(in, _ float64) float64 { return 1 / in }),
	"orthogonal":    orthogonal,
	"zeros":         func([]float32, Entry, *random.Source) {},
}

// Schemes returns the names of the ways to draw weights.
func Schemes() []string { return slices.Sorted(maps.Keys(schemes)) }

// Initial returns a vector's starting values, the random ones multiplied by
// scale. Each entry has a stream of its own. Only PyTorch's scheme draws biases.
func (l Layout) Initial(name string, scale float64, seed uint64) ([]float32, error) {
	draw, ok := schemes[name]
	if !ok {
		return nil, fault.Inputf("unknown initialisation %q%s; there are %v", name, fault.Suggest(name, Schemes()), Schemes())
	}
	torch := limit.Make[float32](l.Size())
	for _, e := range l {
		values, source := e.Of(torch), random.New(seed, "init/"+e.Name).At(0)
		if e.FanIn > 0 && (!e.Bias || name == "pytorch") {
			draw(values, e, &source)
		}
		for i := range values {
			if e.Draw != nil {
				values[i] = float32(e.Draw(i, &source))
			} else {
				values[i] = values[i]*float32(scale) + float32(e.Start)
			}
		}
	}
	return l.FromTorch(torch), nil
}

func uniform(variance func(in, out float64) float64) scheme {
	return func(dst []float32, e Entry, source *random.Source) {
		bound := math.Sqrt(3 * variance(float64(e.FanIn), float64(e.FanOut)))
		for i := range dst {
			dst[i] = float32(bound * (2*source.Float64() - 1))
		}
	}
}

func normal(variance func(in, out float64) float64) scheme {
	return func(dst []float32, e Entry, source *random.Source) {
		stdDev := math.Sqrt(variance(float64(e.FanIn), float64(e.FanOut)))
		for i := range dst {
			dst[i] = float32(stdDev * source.Normal())
		}
	}
}

// orthogonal takes UVᵀ of a Gaussian matrix UΣVᵀ, which is uniform among the
// matrices with orthonormal rows or columns.
func orthogonal(dst []float32, e Entry, source *random.Source) {
	gaussian := mat.NewDense(e.Shape[0], len(dst)/e.Shape[0], nil)
	gaussian.Apply(func(_, _ int, _ float64) float64 { return source.Normal() }, gaussian)
	var svd mat.SVD
	var u, v mat.Dense
	svd.Factorize(gaussian, mat.SVDThin)
	svd.UTo(&u)
	svd.VTo(&v)
	gaussian.Mul(&u, v.T())
	for i, x := range gaussian.RawMatrix().Data {
		dst[i] = float32(x)
	}
}
