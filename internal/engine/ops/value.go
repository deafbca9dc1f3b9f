package ops

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// Size returns the number of elements in a shape.
func Size(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

// Dtype returns gorgonia's name for an element type.
func Dtype[T kernel.Float]() tensor.Dtype {
	if _, single := any(T(0)).(float32); single {
		return tensor.Float32
	}
	return tensor.Float64
}

// ValueOf wraps elements, without a copy, as a tensor or a scalar.
func ValueOf[T kernel.Float](x []T, shape []int) gorgonia.Value {
	if len(shape) > 0 {
		return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(x))
	}
	if Dtype[T]() == tensor.Float32 {
		return gorgonia.NewF32(float32(x[0]))
	}
	return gorgonia.NewF64(float64(x[0]))
}

// Elements returns a copy of a value's elements in row-major order.
func Elements[T kernel.Float](v gorgonia.Value) ([]T, error) {
	if dense, ok := v.(*tensor.Dense); ok && dense.IsMaterializable() {
		v = dense.Materialize()
	}
	switch x := v.Data().(type) {
	case []float32:
		return convert[T](x), nil
	case []float64:
		return convert[T](x), nil
	case float32:
		return []T{T(x)}, nil
	case float64:
		return []T{T(x)}, nil
	}
	return nil, fmt.Errorf("a value of type %v is not made of floating-point numbers", v.Dtype())
}

func convert[To, From kernel.Float](x []From) []To {
	converted := make([]To, len(x))
	for i, v := range x {
		converted[i] = To(v)
	}
	return converted
}
