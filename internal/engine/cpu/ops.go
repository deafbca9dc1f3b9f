package cpu

import (
	"fmt"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A call is an instruction being compiled. Its methods each return the closure that runs one op.
type call[T kernel.Float] struct {
	*Backend[T]
	in      [][]T
	out     []T    // the first output
	failure *error // the program's
}

// fail records why the instruction cannot be compiled, and stands in for its closure.
func (c call[T]) fail(err error) func() {
	*c.failure = fmt.Errorf("the CPU back end: %w", err)
	return nil
}

// compile returns the closure that runs an instruction, or else sets failure.
func (b *Backend[T]) compile(instruction backend.Instruction[T], failure *error) func() {
	c := call[T]{Backend: b, out: instruction.Out[0].(buffer[T]), failure: failure}
	for _, in := range instruction.In {
		c.in = append(c.in, in.(buffer[T]))
	}
	switch op := instruction.Op.(type) {
	case ops.Fill:
		return c.elementwise(kernel.Fill, [8]T{T(op.Value)})
	case ops.Unary:
		return c.elementwise(op.Func, [8]T{T(op.K[0]), T(op.K[1])}, c.in...)
	case ops.Binary:
		return c.elementwise(op.Func, [8]T{}, c.in...)
	case ops.Gate:
		return c.elementwise(kernel.Gate, [8]T{T(op.Slope)}, c.in...)
	case ops.ReLUOp:
		return c.elementwise(kernel.Gate, [8]T{T(op.Slope)}, c.in[0], c.in[0])
	case ops.NormaliseOp:
		return c.normalise(backend.FusedNormalise{})
	case backend.FusedNormalise:
		return c.normalise(op)
	case ops.MomentsOp:
		return c.moments()
	case ops.CentredSums:
		return c.centredSums(backend.FusedCentredSums{}, nil)
	case backend.FusedCentredSums:
		return c.centredSums(op, instruction.Out[1].(buffer[T]))
	case ops.Sum:
		return c.sum(op.Span)
	case ops.Repeat:
		return c.repeat(op.Span)
	case ops.SliceOp:
		return c.slice(op)
	case ops.Pad:
		return c.pad(op)
	case ops.LogSoftmaxOp:
		return c.logSoftmax(op.Cols)
	case ops.SoftmaxOp:
		return c.softmax(op)
	case ops.SoftmaxGrad:
		return c.softmaxGrad(op)
	case ops.StandardiseOp:
		return c.standardise(op)
	case ops.StandardiseGrad:
		return c.standardiseGrad(op)
	case ops.Swap:
		return c.swap(op)
	case ops.BatchMatMulOp:
		return c.batchMatMul(op)
	case ops.LookupOp:
		return c.lookup(op)
	case ops.LookupGrad:
		return c.lookupGrad(op)
	case ops.Scan:
		return c.scan(op)
	case ops.MatMulOp:
		return c.matMul(backend.FusedMatMul{MatMulOp: op})
	case backend.FusedMatMul:
		return c.matMul(op)
	case ops.Conv:
		return c.conv(op.Filters, false)
	case backend.ConvReLU:
		return c.conv(op.Filters, true)
	case ops.ConvGradInput:
		return c.convGradInput(op.Filters)
	case backend.SparseConvGradInput:
		return c.sparseConvGradInput(op.Filters)
	case ops.ConvGradWeight:
		return c.convGradWeight(op.Filters)
	case backend.SparseConvGradWeight:
		return c.sparseConvGradWeight(op.Filters)
	case ops.PoolMax:
		return c.poolReduce(op.Window, kernel.Max)
	case ops.PoolSum:
		return c.poolReduce(op.Window, kernel.Add)
	case ops.PoolIndex:
		return c.poolIndex(op.Window)
	case ops.PoolGather:
		return c.poolGather(op.Window)
	case ops.PoolScatter:
		return c.poolScatter(op.Window)
	case ops.PoolBroadcast:
		return c.poolBroadcast(op.Window)
	case backend.Chain:
		return c.chain(backend.Links(instruction), op.Links)
	case backend.GatherInputs:
		return c.gatherInputs(op)
	case backend.GatherTargets:
		return c.gatherTargets(op)
	case backend.Mixup:
		return c.mixup()
	case ops.Shift:
		return c.shift(op)
	case ops.ScaleColumnsOp:
		return c.scaleColumns(op)
	case backend.DropMask:
		return c.dropMask(op)
	case backend.Mistakes:
		return c.mistakes
	case backend.Blend:
		return c.elementwise(kernel.Blend, [8]T{T(1 - op.Weight), T(op.Weight)}, c.out, c.in[0])
	case backend.ClipFactor:
		return c.clipFactor(op.Norm)
	case backend.Normalize:
		return c.normalize(op, instruction.Out[1].(buffer[T]))
	case backend.Update:
		return c.update(op)
	case backend.AddNoise:
		return c.addNoise(op)
	case backend.Stock:
		return func() { *failure = c.stock(op) }
	}
	return c.fail(fmt.Errorf("there is no kernel for the op %T", instruction.Op))
}
