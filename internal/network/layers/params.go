package layers

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/measures"
)

// parameters are the tensors of one layer.
type parameters struct {
	tensors []measures.Tensor
	layer   string
}

func (p parameters) Has(name string) bool { return index(p.tensors, p.layer+"."+name) >= 0 }

func (p parameters) Get(name string, shape ...int) (kind.Array, error) {
	return Tensor(p.tensors, p.layer+"."+name, shape...)
}

// WeightAndBias is [kind.WeightAndBias] for the named layer.
func WeightAndBias(tensors []measures.Tensor, layer string, shape ...int) (weight kind.Array, bias []float64, err error) {
	return kind.WeightAndBias(parameters{tensors, layer}, shape...)
}

func index(tensors []measures.Tensor, name string) int {
	return slices.IndexFunc(tensors, func(t measures.Tensor) bool { return t.Name == name })
}

// Tensor returns the named tensor in float64, which must have the given shape; a side of 0
// stands for any length. The error matches [measures.ErrUndefined] if an
// element is not finite.
func Tensor(tensors []measures.Tensor, name string, shape ...int) (kind.Array, error) {
	i := index(tensors, name)
	if i < 0 || tensors[i].Value == nil || tensors[i].Value.Dtype() != tensor.Float32 {
		return kind.Array{}, fault.Inputf("the network has no float32 tensor %s", name)
	}
	a := kind.Array{Shape: tensors[i].Value.Shape().Clone()}
	fits := func(side, wanted int) bool { return side > 0 && (wanted == 0 || side == wanted) }
	if !slices.EqualFunc(a.Shape, shape, fits) {
		return kind.Array{}, fault.Inputf("%s has the shape %v, where %v is needed (0 for any length)", name, a.Shape, shape)
	}
	if tensors[i].Value.RequiresIterator() {
		return kind.Array{}, fault.Inputf("%s is a transposed or sliced view, not a tensor in row-major order", name)
	}
	values := tensors[i].Floats()
	var finite bool
	if a.Data, finite = kernel.Widen(limit.Make[float64](len(values))[:0], values); !finite {
		return kind.Array{}, measures.Undefined("%s holds a number that is not finite", name)
	}
	return a, nil
}
