package systems

import (
	"errors"
	"strings"

	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// shown builds a layer alone, on one step of some features, and returns the values of the
// nodes that it shows, as they lie in its graph.
func shown(l layers.Layer, features int, weights []measures.Tensor) ([][]float64, error) {
	layout, g, err := network.Alone([]int{1, features}, func(t *network.Trace, x *ops.Node) (*ops.Node, error) {
		return l.Options.(nn.Layer).Build((*nn.Builder)(t), x)
	})
	if err != nil {
		return nil, err
	}
	var torch []float32
	for _, e := range layout {
		array, err := layers.Tensor(weights, l.Name+strings.TrimPrefix(e.Name, e.Layer()), e.Shape...)
		if err != nil {
			return nil, err
		}
		for _, x := range array.Data {
			torch = append(torch, float32(x))
		}
	}

	device := cpu.New[float32](1)
	defer device.Close()
	theta, err := device.Floats(len(torch))
	outputs, err2 := plan.Allocate[float32](device, g.Shown...)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	theta.Write(layout.FromTorch(torch))
	program, err := plan.Program[float32](device, nil, layout.Bind(g.Params, theta), outputs)
	if err == nil {
		err = program.Run()
	}
	if err != nil {
		return nil, err
	}
	parts := make([][]float64, len(outputs))
	for i, out := range outputs {
		values, finite := make([]float32, out.Buffer.Len()), false
		out.Buffer.Read(values)
		if parts[i], finite = kernel.Widen(nil, values); !finite {
			return nil, measures.Undefined("the system of %s holds a number that is not finite", l.Name)
		}
	}
	return parts, nil
}
