// Package params finds a layer's parameters among a view's tensors, checks
// them, and widens them to float64 for the measures' mathematics.
package params

import (
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// An Array is a finite tensor in row-major order.
type Array struct {
	Shape []int
	Data  []float64
}

// Has reports whether one of the tensors has the name.
func Has(tensors []measures.Tensor, name string) bool { return index(tensors, name) >= 0 }

func index(tensors []measures.Tensor, name string) int {
	return slices.IndexFunc(tensors, func(t measures.Tensor) bool { return t.Name == name })
}

// Get returns the named tensor, which must have the given shape; a side of 0
// stands for any length. The error matches [measures.ErrUndefined] if an
// element is not finite.
func Get(tensors []measures.Tensor, name string, shape ...int) (Array, error) {
	i := index(tensors, name)
	if i < 0 || tensors[i].Value == nil || tensors[i].Value.Dtype() != tensor.Float32 {
		return Array{}, fault.Inputf("the network has no float32 tensor %s", name)
	}
	a := Array{Shape: tensors[i].Value.Shape().Clone()}
	fits := func(side, wanted int) bool { return side > 0 && (wanted == 0 || side == wanted) }
	if !slices.EqualFunc(a.Shape, shape, fits) {
		return Array{}, fault.Inputf("%s has the shape %v, where %v is needed (0 for any length)", name, a.Shape, shape)
	}
	if tensors[i].Value.RequiresIterator() {
		return Array{}, fault.Inputf("%s is a transposed or sliced view, not a tensor in row-major order", name)
	}
	var finite bool
	if a.Data, finite = Widen(nil, tensors[i].Floats()); !finite {
		return Array{}, measures.Undefined("%s holds a number that is not finite", name)
	}
	return a, nil
}

// Layer returns a layer's weight, which must have the given shape, and its bias,
// which is nil if there is none.
func Layer(tensors []measures.Tensor, name string, shape ...int) (weight Array, bias []float64, err error) {
	weight, err = Get(tensors, name+".weight", shape...)
	if err != nil || !Has(tensors, name+".bias") {
		return weight, nil, err
	}
	b, err := Get(tensors, name+".bias", weight.Shape[0])
	return weight, b.Data, err
}

// Widen appends values to dst, and reports whether all of them are finite.
func Widen(dst []float64, values []float32) (_ []float64, finite bool) {
	dst, finite = slices.Grow(dst, len(values)), true
	for _, v := range values {
		dst = append(dst, float64(v))
		finite = finite && math.Abs(float64(v)) <= math.MaxFloat32
	}
	return dst, finite
}
