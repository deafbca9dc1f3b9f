package nn

import (
	"cmp"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
)

// Attention is multi-head self-attention over the steps of a sequence (Vaswani et al. 2017). Each head
// computes softmax(QKᵀ/√d)·V from its d features of the queries, keys and values.
//
// Its parameters are those of PyTorch's MultiheadAttention: in_proj_weight and in_proj_bias, which stack
// the three projections, and out_proj.weight and out_proj.bias. They start as those of dense layers do.
type Attention struct {
	Heads  int  // default 1
	Causal bool // a step attends only to itself and earlier steps
	NoBias bool
}

// Build implements Layer.
func (a Attention) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	a.Heads = cmp.Or(a.Heads, 1)
	return b.sequential("attn", a, x, func(name string) (*gorgonia.Node, error) {
		rows, steps, width := x.Shape()[0], x.Shape()[1], x.Shape()[2]
		if a.Heads < 1 || width%a.Heads != 0 {
			return nil, fmt.Errorf("%d features do not make %d equal heads", width, a.Heads)
		}
		depth, weights := width/a.Heads, b.Weight(name+".in_proj_weight", width, 3*width)
		var biases *gorgonia.Node
		if !a.NoBias {
			biases = b.trace().Param(network.Entry{Name: name + ".in_proj_bias", Shape: []int{3 * width}, FanIn: width, Bias: true}, 3*width)
		}
		// project returns one of the three projections as [rows, heads, steps, depth]. Slicing the
		// weights copies less than slicing their product would.
		project := func(i int) *gorgonia.Node {
			bias := biases
			if bias != nil {
				bias = ops.Slice(biases, 0, i*width, (i+1)*width)
			}
			y := ops.Linear(x, ops.Slice(weights, 1, i*width, (i+1)*width), bias)
			return ops.Permute(ops.Reshape(y, rows, steps, a.Heads, depth), 0, 2, 1, 3)
		}
		queries, keys, values := project(0), project(1), project(2)
		scores := ops.BatchMatMul(queries, false, keys, true)
		if a.Causal {
			scores = ops.Add(scores, causalMask(x, steps))
		}
		heads := ops.BatchMatMul(ops.Softmax(scores, 1/math.Sqrt(float64(depth))), false, values, false)
		joined := ops.Reshape(ops.Permute(heads, 0, 2, 1, 3), rows, steps, width)
		name += ".out_proj"
		return ops.Linear(joined, b.Weight(name+".weight", width, width), b.bias(name, width, width, a.NoBias)), nil
	})
}

// causalMask is −∞ above the diagonal, and 0 elsewhere.
func causalMask(like *gorgonia.Node, steps int) *gorgonia.Node {
	mask := make([]float64, steps*steps)
	for i := range mask {
		if i%steps > i/steps {
			mask[i] = math.Inf(-1)
		}
	}
	return ops.Constant(like, mask, steps, steps)
}
