package parity

import (
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/nn"
)

// windowNetworks are those of testdata/windows.py, without their last dense layer.
var windowNetworks = map[string]nn.Sequential{
	"grouped": {
		nn.Conv{Out: 6, Sizes: [2]int{2, 3}, Strides: [2]int{1, 2}, Pads: [4]int{1, 2, 1, 2}, Dilations: [2]int{3, 2}, Groups: 2}, nn.SiLU{},
		nn.Conv{Out: 12, Stride: 2, Groups: 6}, nn.Clip{Min: -0.5, Max: 1},
	},
	"same": {nn.Conv{Out: 3, Stride: 2, Same: true}, nn.HardSwish{}, nn.Conv{Out: 2, Size: 2, Dilation: 2, Pads: [4]int{2, 0, 1, 3}}},
	"mobile": {
		nn.Conv{Out: 8, Size: 1}, nn.ReLU6{}, nn.Conv{Out: 8, Stride: 2, Pad: 1, Groups: 8, NoBias: true},
		nn.Product{Gate: nn.Sequential{nn.GlobalAvgPool{}, nn.Dense{Out: 8}, nn.HardSigmoid{}}},
		nn.Product{Gate: nn.Sequential{nn.Conv{Out: 1, Size: 1}, nn.Sigmoid{}}},
	},
	"pools": {
		nn.Conv{Out: 2, Size: 1},
		nn.Concat{
			nn.MaxPool{Size: 3, Stride: 2, Pad: 1, Ceil: true}, nn.AvgPool{Size: 3, Stride: 2, Pad: 1, Ceil: true},
			nn.AvgPool{Size: 3, Stride: 2, Pad: 1, Ceil: true, SkipPad: true}, nn.MaxPool{Pad: 1, Ceil: true},
		},
		nn.Concat{nil, nn.AvgPool{Sizes: [2]int{3, 1}, Stride: 1, Pads: [4]int{1, 0, 1, 0}}},
		nn.MaxPool{Sizes: [2]int{2, 3}, Strides: [2]int{2, 1}, Ceil: true},
	},
}

func TestWindowsAndJoinsHavePyTorchsValuesGradientsAndHessianProducts(t *testing.T) {
	fixture := readFixture(t, "windows")
	for name, body := range windowNetworks {
		n, err := network.New(network.Spec{
			Input: []int{4, 9, 8}, Outputs: 3,
			Model: func(t *network.Trace, x *ops.Node) (*ops.Node, error) {
				return nn.Sequential{body, nn.Dense{}}.Build((*nn.Builder)(t), x)
			},
			Loss: func(_ *network.Trace, y, _ *ops.Node) (*ops.Node, error) {
				return ops.Scale(ops.SumAxes(ops.Mul(y, y), 1, 2), 0.5), nil
			},
		})
		plantest.Must(t, err)
		g, err := n.Graph(3, false, tensor.Float32)
		plantest.Must(t, err)
		var directions, gradients, products []*ops.Node
		plantest.Must(t, ops.Build(func() error {
			for _, p := range g.Params {
				directions = append(directions, ops.InputLike(p, "along "+p.Name()))
			}
			gradients = ops.Grad(g.Losses, g.Params...)
			products = ops.JointVJP(gradients, directions, g.Params...)
			return nil
		}))

		whole := func(key string) [][]float64 {
			values, _ := kernel.Widen(nil, fixture[name+"/"+key].values)
			return [][]float64{values}
		}
		byParameter := func(key string) (parts [][]float64) {
			flat := n.Params.FromTorch(fixture[name+"/"+key].values)
			for _, e := range n.Params {
				values, _ := kernel.Widen(nil, e.Of(flat))
				parts = append(parts, values)
			}
			return parts
		}
		run := plantest.Compile[float32](t, 2, slices.Concat([]*ops.Node{g.X}, g.Params, directions), slices.Concat([]*ops.Node{g.Output}, gradients, products))
		got := run(slices.Concat(whole("x"), byParameter("theta"), byParameter("direction")))
		plantest.Agree(t, name, got, slices.Concat(whole("output"), byParameter("gradient"), byParameter("product")), 1e-5)
	}
}
