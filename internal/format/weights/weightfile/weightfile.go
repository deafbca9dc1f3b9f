// Package weightfile reads a network's values from a .safetensors file or a file of
// torch.save, in PyTorch's layout.
package weightfile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
)

// Read matches tensors by name. Every parameter must be there; a statistic that
// is not keeps its value in defaults.
func Read(path string, n *network.Network, defaults network.Values) (v network.Values, err error) {
	file, err := Open(path)
	if err == nil {
		err = file.checkNames(n)
	}
	if err == nil {
		v, err = file.values(n, defaults, func(name string) string { return name })
	}
	if err != nil {
		return v, fault.Inputf("cannot start from %s: %w", path, err)
	}
	return v, nil
}

// Named returns the values of a network whose own names the tensors have.
func (f File) Named(n *network.Network) (network.Values, error) {
	if err := f.checkNames(n); err != nil {
		return network.Values{}, err
	}
	return f.values(n, zeros(n), func(name string) string { return name })
}

func (f File) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f File) checkNames(n *network.Network) error {
	for _, name := range f.names() {
		if n.Params.Index(name) < 0 && n.Statistics.Index(name) < 0 {
			return fmt.Errorf("the model has no place for its tensor %q; names are like %s", name, n.Params[0].Name)
		}
	}
	for _, e := range n.Params {
		if _, ok := f[e.Name]; !ok {
			return fmt.Errorf("it has no tensor %s", e.Name)
		}
	}
	return nil
}

// values fills each of the network's arrays from the tensor that source names, if there is one.
func (f File) values(n *network.Network, defaults network.Values, source func(name string) string) (v network.Values, err error) {
	if v.Weights, err = f.fill(n.Params, defaults.Weights, source); err != nil {
		return v, err
	}
	v.Statistics, err = f.fill(n.Statistics, defaults.Statistics, source)
	return v, err
}

func (f File) fill(layout network.Layout, defaults []float32, source func(name string) string) ([]float32, error) {
	torch := layout.ToTorch(defaults)
	for _, e := range layout {
		name := source(e.Name)
		t, ok := f[name]
		if !ok {
			continue
		}
		values, err := t.Floats()
		switch {
		case !slices.Equal(t.Shape, e.Shape):
			return nil, fmt.Errorf("its %s has shape %v, and the model's %v", name, t.Shape, e.Shape)
		case err != nil:
			return nil, fmt.Errorf("its %s %w", name, err)
		case slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }):
			return nil, fmt.Errorf("its %s holds a number that is not finite", name)
		case strings.HasSuffix(e.Name, ".running_var") && slices.Min(values) < 0:
			return nil, fmt.Errorf("its %s is taken for a variance, but holds a negative number", name)
		}
		copy(e.Of(torch), values)
	}
	return layout.FromTorch(torch), nil
}
