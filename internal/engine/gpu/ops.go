package gpu

import (
	"fmt"
	"math"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

type floats = *buffer[float32]

// A call is an instruction being added to a script. The inputs that it does not have are nil.
type call struct {
	*script
	in  [6]floats
	out floats
}

// each launches a kernel with a thread for each element of the result, which is its first argument.
func (c call) each(kernel string, args ...any) {
	c.launch(kernel, c.out.n, append([]any{c.out}, args...)...)
}

// add appends the launches that run an instruction.
func (s *script) add(in instruction) {
	if _, chain := in.Op.(backend.Chain); chain {
		for _, link := range backend.Links(in) {
			s.add(link)
		}
		return
	}
	c := call{script: s, out: in.Out[0].(floats)}
	for i, buffer := range in.In {
		c.in[i] = buffer.(floats)
		s.toInt32(c.in[i].n)
	}
	x, y := c.in[0], c.in[1]
	switch op := in.Op.(type) {
	case ops.Fill:
		c.each("fill", float32(op.Value))
	case ops.Unary:
		c.each("unary_"+op.Func.String(), x, float32(op.K[0]), float32(op.K[1]))
	case ops.Binary:
		c.binary(op.Func, x, y, 0, 0)
	case ops.Gate:
		c.binary(kernel.Gate, x, y, op.Slope, 0)
	case ops.ReLUOp:
		c.binary(kernel.Gate, x, x, op.Slope, 0)
	case ops.NormaliseOp:
		c.normalise(backend.FusedNormalise{})
	case backend.FusedNormalise:
		c.normalise(op)
	case ops.MomentsOp:
		c.moments()
	case ops.CentredSums:
		c.centredSums(backend.FusedCentredSums{}, nil)
	case backend.FusedCentredSums:
		c.centredSums(op, in.Out[1].(floats))
	case ops.Sum:
		s.reduce(c.out, x, op.Span, false)
	case ops.Repeat:
		c.each("repeat", x, op.N, op.Inner)
	case ops.SliceOp:
		c.each("shift", x, op.Len*op.Inner, op.N*op.Inner, op.From*op.Inner)
	case ops.Pad:
		c.each("shift", x, op.N*op.Inner, op.Len*op.Inner, -op.From*op.Inner)
	case ops.LogSoftmaxOp:
		s.launch("log_softmax", x.n/op.Cols, c.out, x, op.Cols)
	case ops.SoftmaxOp:
		s.launch("softmax", x.n/op.Cols, c.out, x, op.Cols, float32(op.Scale))
	case ops.SoftmaxGrad:
		s.launch("softmax_grad", x.n/op.Cols, c.out, x, y, op.Cols, float32(op.Scale))
	case ops.StandardiseOp:
		s.launch("standardise", x.n/op.Cols, c.out, x, op.Cols, float32(op.Epsilon))
	case ops.StandardiseGrad:
		s.launch("standardise_grad", x.n/op.Cols, c.out, x, y, op.Cols, float32(op.Epsilon))
	case ops.Swap:
		c.each("swap_axes", x, op.A, op.B, op.Inner)
	case ops.BatchMatMulOp:
		s.multiply(product{MatMulOp: op.Each, c: c.out, a: x, b: y, count: op.Count})
	case ops.LookupOp:
		c.each("lookup", x, y, op.Tokens, op.Width)
	case ops.LookupGrad:
		c.each("lookup_grad", x, y, y.n, op.Width)
	case ops.Scan:
		s.launch("scan", op.Rows*op.States, c.out, x, y, op.Steps, op.States, op.Adjoint)
	case ops.MatMulOp:
		c.matMul(op, false)
	case backend.FusedMatMul:
		c.matMul(op.MatMulOp, op.ReLU)
	case ops.Conv:
		c.conv(op.Filters, false)
	case backend.ConvReLU:
		c.conv(op.Filters, true)
	case ops.ConvGradInput:
		c.convGradInput(op.Filters)
	case backend.SparseConvGradInput:
		c.convGradInput(op.Filters)
	case ops.ConvGradWeight:
		c.convGradWeight(op.Filters)
	case backend.SparseConvGradWeight:
		c.convGradWeight(op.Filters)
	case ops.PoolMax:
		c.each("pool_max", x, geometry(op.Window))
	case ops.PoolSum:
		c.each("pool_sum", x, geometry(op.Window))
	case ops.PoolIndex:
		c.each("pool_index", x, y, geometry(op.Window))
	case ops.PoolGather:
		c.each("pool_gather", x, y, geometry(op.Window))
	case ops.PoolScatter:
		c.each("pool_scatter", x, y, geometry(op.Window))
	case ops.PoolBroadcast:
		c.each("pool_scatter", x, y, geometry(op.Window))
	case backend.GatherInputs:
		c.gatherInputs(op)
	case backend.GatherTargets:
		c.gatherTargets(op)
	case backend.Mixup:
		c.each("mixup", x, y, x.n/y.n)
	case ops.Shift:
		c.each("shift_images", x, op.H, op.W, op.C, op.Down, op.Across, op.Mirror, op.Adjoint)
	case ops.ScaleColumnsOp:
		c.binary(kernel.Mul, x, constant(s, op.Factors()), 0, 0)
	case backend.DropMask:
		c.each("drop_mask", s.draw(op.Draw), float32(math.Ceil(op.P*(1<<24))), float32(1/(1-op.P)))
	case backend.Mistakes:
		c.each("mistakes", x, y, x.n/c.out.n)
	case backend.Blend:
		c.binary(kernel.Blend, c.out, x, 1-op.Weight, op.Weight)
	case backend.ClipFactor:
		s.reduce(c.out, x, ops.Span{Outer: 1, N: x.n, Inner: 1}, true)
		c.each("clip_factor", c.out, op.Norm)
	case backend.Normalize:
		norm := in.Out[1].(floats)
		s.reduce(norm, x, ops.Span{Outer: 1, N: x.n, Inner: 1}, true)
		c.each("normalize_to", x, norm, op.Norm, op.Epsilon)
	case backend.Update:
		c.each("update_"+op.Rule.String(), x, y, c.in[2], c.in[3])
	case backend.AddNoise:
		name := "add_gaussian"
		if op.Stable {
			name = "add_stable"
		}
		c.each(name, x, s.draw(op.Draws[0]), s.draw(op.Draws[1]), uint64(op.First))
	default:
		s.fail(fmt.Errorf("the CUDA back end: there is no kernel for the op %T", op))
	}
}

func (c call) binary(f kernel.Func, a, b floats, k0, k1 float64) {
	c.each("binary_"+f.String(), a, b, b.n, float32(k0), float32(k1))
}

func (c call) matMul(op ops.MatMulOp, relu bool) {
	c.multiply(product{MatMulOp: op, c: c.out, a: c.in[0], b: c.in[1]})
	c.finish(op.N, relu)
}

// finish adds a product's bias, if it has one, and may apply ReLU.
func (c call) finish(cols int, relu bool) {
	if c.in[2] != nil || relu {
		c.each("finish", c.in[2], cols, relu)
	}
}

// A thread adds up at most maxSumTerms terms; longer sums go in stages of partTerms.
const (
	maxSumTerms = 128
	partTerms   = 32
)

// reduce sums over the middle axis of a span, or takes the Euclidean norm along it. The order of the
// terms depends only on their number.
func (s *script) reduce(out, in floats, span ops.Span, norm bool) {
	for role, other := evenScratch, oddScratch; span.N > maxSumTerms; role, other = other, role {
		parts := (span.N + partTerms - 1) / partTerms
		partial := s.borrow(role, span.Outer*parts*span.Inner)
		s.launch("reduce", partial.n, partial, in, span.N, span.Inner, parts, norm)
		in, span.N = partial, parts
	}
	s.launch("reduce", out.n, out, in, span.N, span.Inner, 1, norm)
}

// A draw is the kernels' Draw.
type draw struct {
	Clock   nvidia.Address
	Key     [2]uint32
	Purpose uint32
	_       uint32
}

func (s *script) draw(d backend.Draw) draw {
	clock, _ := d.Clock.(*buffer[uint32]) // there is none where nothing is drawn
	s.keep = append(s.keep, clock)
	return draw{Clock: clock.address(), Key: d.Stream.Key, Purpose: d.Stream.Purpose}
}
