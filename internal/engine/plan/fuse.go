package plan

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
)

// fuse rewrites operations with the ops of backend/fused.go. Each rule is a function from operations to
// operations. It may replace several operations by one, which lists as its outputs all their nodes that
// are still read. A rule sees only the graph, so the bits do not depend on the threads.
func (v values) fuse(operations []operation) []operation {
	operations = reduceEarly(operations)
	operations = v.fuseNormalisations(operations)
	operations = scatterLate(operations)
	operations = v.foldReLU(operations)
	operations = v.reuseLeftFactors(operations)
	operations = skipPooledZeros(operations)
	return chain(operations)
}

// reduceEarly moves the ops that make something small of a large tensor up to where their inputs are ready,
// and still in the cache. So what the gradient of a max-pooling needs is taken in the forward pass, after
// which the pooling's input is often free. It moves the ops of attention too, which so come together in one chain.
func reduceEarly(operations []operation) (moved []operation) {
	for _, s := range operations {
		at := len(moved)
		switch s.op.(type) {
		case ops.PoolIndex, ops.PoolGather, ops.Sum, ops.Swap, ops.BatchMatMulOp, ops.SoftmaxOp, ops.SoftmaxGrad:
			for at > 0 && !s.reads(moved[at-1]) {
				at--
			}
		}
		moved = slices.Insert(moved, at, s)
	}
	return moved
}

// scatterLate moves the gradient of a max-pooling, which is larger than its inputs, down to its first reader.
func scatterLate(operations []operation) (moved []operation) {
	for _, s := range slices.Backward(operations) {
		at := len(moved)
		if _, scatter := s.op.(ops.PoolScatter); scatter {
			for at > 0 && !moved[at-1].reads(s) {
				at--
			}
		}
		moved = slices.Insert(moved, at, s)
	}
	slices.Reverse(moved)
	return moved
}

// reads reports whether the operation reads a result of another.
func (s operation) reads(other operation) bool {
	return slices.ContainsFunc(other.out, func(n *ops.Node) bool { return slices.Contains(s.in, n) })
}

// foldReLU moves a ReLU into the matrix product or convolution before it, if nothing
// else needs the values before the ReLU.
func (v values) foldReLU(operations []operation) (fused []operation) {
	writers := map[*ops.Node]int{} // indices in fused
	for _, s := range operations {
		if s.op == (ops.ReLUOp{}) && v.readers[s.in[0]] == 1 && !slices.Contains(v.outputs, s.in[0]) {
			if i, computed := writers[s.in[0]]; computed && withReLU(fused[i].op) != nil {
				fused[i].op = withReLU(fused[i].op)
				fused[i].out = s.out
				continue
			}
		}
		writers[s.out[0]] = len(fused)
		fused = append(fused, s)
	}
	return fused
}

// withReLU returns the op that is op followed by ReLU, or nil if there is none.
func withReLU(op any) any {
	switch op := op.(type) {
	case ops.MatMulOp:
		return backend.FusedMatMul{MatMulOp: op, ReLU: true}
	case ops.Conv:
		return backend.ConvReLU(op)
	}
	return nil
}

// reuseLeftFactors tells a matrix product when its left factor changes, if that is known.
// The CPU can then keep the lists of nonzero elements of rows that are scored again and again.
func (v values) reuseLeftFactors(operations []operation) []operation {
	for i, s := range operations {
		switch op := s.op.(type) {
		case ops.MatMulOp:
			operations[i].op = backend.FusedMatMul{MatMulOp: op, Version: v.inputs[s.in[0]]}
		case backend.FusedMatMul:
			op.Version = v.inputs[s.in[0]]
			operations[i].op = op
		}
	}
	return operations
}

// skipPooledZeros picks the sparse derivatives of a convolution for a gradient that has come back
// through max-pooling. With a stride of 2 or more, at least three quarters of it are zeros.
func skipPooledZeros(operations []operation) []operation {
	sparse := func(n *ops.Node) bool {
		scatter, ok := ops.Of(n).(ops.PoolScatter)
		return ok && min(scatter.SH, scatter.SW) > 1
	}
	for i, s := range operations {
		if !slices.ContainsFunc(s.in, sparse) {
			continue
		}
		switch op := s.op.(type) {
		case ops.ConvGradInput:
			operations[i].op = backend.SparseConvGradInput(op)
		case ops.ConvGradWeight:
			operations[i].op = backend.SparseConvGradWeight(op)
		}
	}
	return operations
}

// minChained is the number of elements from which a tensor no longer stays in the cache
// between two ops, and so is worth chaining.
const minChained = 1 << 17

// chain joins consecutive row-wise operations on large tensors into a backend.Chain. Such operations
// wait for memory, and in a chain each finds its inputs in the cache. Small operations that come
// between them, as in batch normalisation, are postponed until after the chain.
func chain(operations []operation) (fused []operation) {
	var links, postponed []operation
	flush := func() {
		if len(links) > 1 {
			links = []operation{{links: links}}
		}
		fused = append(append(fused, links...), postponed...)
		links, postponed = nil, nil
	}
	for _, s := range operations {
		large := slices.ContainsFunc(slices.Concat(s.in, s.out), func(n *ops.Node) bool { return size(n) >= minChained })
		switch {
		case large && rowwise(s.op):
			if !canFollow(s, links, postponed) {
				flush()
			}
			links = append(links, s)
		case !large && len(links) > 0:
			postponed = append(postponed, s)
		default:
			flush()
			fused = append(fused, s)
		}
	}
	flush()
	return fused
}

// rowwise reports whether an op may be a link of a backend.Chain.
func rowwise(op any) bool {
	switch op := op.(type) {
	case ops.PoolMax, ops.PoolIndex, ops.PoolGather, ops.PoolScatter, ops.PoolSum, ops.PoolBroadcast, ops.SliceOp, ops.Pad,
		ops.Swap, ops.BatchMatMulOp, ops.SoftmaxOp, ops.SoftmaxGrad:
		return true
	case ops.Repeat:
		return op.Outer == 1
	case ops.Sum:
		return op.Outer == 1 && op.Inner > 1
	}
	return elementwise(op)
}

// canFollow reports whether each slab of s can run right after the same slab of the links.
// It cannot if it reads a postponed operation's result, a sum, or all the rows of a link's result.
func canFollow(s operation, links, postponed []operation) bool {
	for _, in := range s.in {
		writes := func(earlier operation) bool { return slices.Contains(earlier.out, in) }
		_, sum := ops.Of(in).(ops.Sum)
		if slices.ContainsFunc(postponed, writes) || (sum || s.broadcasts(in)) && slices.ContainsFunc(links, writes) {
			return false
		}
	}
	return true
}

// broadcasts reports whether every row of the operation's result reads the whole of an input.
func (s operation) broadcasts(in *ops.Node) bool {
	return backend.Broadcasts(s.op, size(in), size(s.out[0]))
}
