package topology

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/params"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// NeuralPersistence is the mean over dense and convolutional layers of their
// normalised neural persistence (Rieck et al. 2019). It needs no data.
//
// Each layer has a part, such as neural_persistence/fc1: its [DensePersistence],
// or the mean [FilterPersistence] over its pairs of input and output channels.
// neural_persistence/variance is the variance of |w|/(the greatest |w|) over the
// weights and biases of all those layers, which explains much of the headline
// (Girrbach et al. 2023). Batch normalisation takes no part.
type NeuralPersistence struct{}

// Name returns neural_persistence.
func (NeuralPersistence) Name() string { return "neural_persistence" }

// Plan lists the headline, a key for each layer, and the variance.
func (n NeuralPersistence) Plan(s measures.Setup) (measures.Plan, error) {
	if err := linear.CheckStatic(s); err != nil {
		return measures.Plan{}, err
	}
	keys := []string{n.Name()}
	for _, layer := range weighted(s.Layers) {
		keys = append(keys, n.Name()+"/"+layer.Name)
	}
	if len(keys) == 1 {
		return measures.Plan{}, measures.NotApplicable("the network has no dense or convolutional layer")
	}
	return measures.Plan{Keys: append(keys, n.Name()+"/variance"), Options: n, Memory: s.Copies(11)}, nil
}

// Measure returns the values in the order of the plan's keys.
func (n NeuralPersistence) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := n.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	layers, err := loadLayers(weighted(v.Setup().Layers), v.Weights())
	if err != nil {
		return nil, err
	}
	sizes := magnitudes(layers)
	largest := slices.Max(sizes)
	if largest == 0 {
		return nil, measures.Undefined("every weight is 0")
	}
	parts := make([]measures.Value, len(layers))
	for i, l := range layers {
		if parts[i], err = l.persistence(ctx, largest); err != nil {
			return nil, err
		}
	}
	floats.Scale(1/largest, sizes)
	variance := measures.Value{Number: stat.PopVariance(sizes, nil)}
	values := slices.Concat([]measures.Value{mean(parts)}, parts, []measures.Value{variance})
	for i := range values {
		values[i].Key = plan.Keys[i]
	}
	return values, nil
}

func weighted(layers []measures.Layer) []measures.Layer {
	return slices.DeleteFunc(slices.Clone(layers), func(l measures.Layer) bool {
		return l.Kind != measures.Dense && l.Kind != measures.Conv
	})
}

// mean is undefined if any part is.
func mean(parts []measures.Value) measures.Value {
	sum := 0.0
	for _, part := range parts {
		if part.Undefined != "" {
			return measures.Value{Undefined: part.Undefined}
		}
		sum += part.Number
	}
	return measures.Value{Number: sum / float64(len(parts))}
}

// A layer is a dense or convolutional layer with its parameters.
type layer struct {
	measures.Layer
	weight params.Array
	bias   []float64
}

func loadLayers(described []measures.Layer, weights []measures.Tensor) ([]layer, error) {
	layers := make([]layer, len(described))
	for i, l := range described {
		shape := []int{0, 0}
		if l.Kind == measures.Conv {
			if len(l.Shape) != 3 || l.Size < 1 {
				return nil, fault.Inputf("%s is not described as a two-dimensional convolution", l.Name)
			}
			shape = append(shape, l.Size, l.Size)
		}
		weight, bias, err := params.Layer(weights, l.Name, shape...)
		if err != nil {
			return nil, err
		}
		layers[i] = layer{l, weight, bias}
	}
	return layers, nil
}

// magnitudes returns |w| for every weight and bias.
func magnitudes(layers []layer) []float64 {
	var sizes []float64
	for _, l := range layers {
		sizes = append(append(sizes, l.weight.Data...), l.bias...)
	}
	for i, w := range sizes {
		sizes[i] = math.Abs(w)
	}
	return sizes
}

func (l layer) persistence(ctx context.Context, largest float64) (measures.Value, error) {
	if err := ctx.Err(); err != nil {
		return measures.Value{}, err
	}
	if l.Kind == measures.Conv {
		return l.meanOverFilters()
	}
	edges := mat.NewDense(l.weight.Shape[0], l.weight.Shape[1], l.weight.Data)
	if l.bias != nil {
		var joined mat.Dense
		joined.Augment(edges, mat.NewDense(len(l.bias), 1, l.bias))
		edges = &joined
	}
	persistence, lives, err := denseBars(edges, largest)
	return measures.Value{Number: persistence, Details: []measures.Detail{detail.List(detail.LayerTree, "length", lives)}}, err
}

// meanOverFilters leaves out and counts the filters that are all 0, as they have
// no scale of their own.
func (l layer) meanOverFilters() (measures.Value, error) {
	height, width := l.Shape[1], l.Shape[2]
	pixelsRead := func(outputs int) int { return (outputs-1)*min(l.Stride, l.Size) + l.Size }
	sum, counted, empty := 0.0, 0, 0
	for filter := range slices.Chunk(l.weight.Data, l.Size*l.Size) {
		persistence, err := FilterPersistence(mat.NewDense(l.Size, l.Size, filter), pixelsRead(height)*pixelsRead(width), height*width)
		switch {
		case errors.Is(err, measures.ErrUndefined):
			empty++
		case err != nil:
			return measures.Value{}, err
		default:
			sum += persistence
			counted++
		}
	}
	if counted == 0 {
		return measures.Value{Undefined: "every filter of " + l.Name + " is 0"}, nil
	}
	value := measures.Value{Number: sum / float64(counted), Note: "approximated filter by filter"}
	if empty > 0 {
		value.Note += fmt.Sprintf("; %d of %d filters are 0, and left out", empty, empty+counted)
	}
	return value, nil
}
