package plan

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// fuseNormalisations leaves a batch normalisation, with its activation and any residual sum, two passes
// over memory in each direction. It changes no bit.
//
//	forward   MomentsOp, then FusedNormalise
//	backward  FusedCentredSums, then FusedNormalise for g·gain + (x − mean)·a + b
func (v values) fuseNormalisations(operations []operation) []operation {
	r := rewriter{values: v, operations: operations, writers: map[*ops.Node]int{}}
	for i, s := range operations {
		r.writers[s.out[0]] = i
	}
	// The backward pass comes first, as it then no longer reads what lies before the activation.
	for i := range operations {
		r.foldIntoSums(i)
	}
	for i := range operations {
		r.foldAddend(i)
		r.foldActivation(i)
	}
	return slices.DeleteFunc(operations, func(s operation) bool { return s.op == nil })
}

// foldIntoSums joins operation i, if it is a CentredSums, to the activation's derivative that it reads.
func (r rewriter) foldIntoSums(i int) {
	sums := r.operations[i]
	if sums.op != (ops.CentredSums{}) {
		return
	}
	h, x, centre := sums.in[0], sums.in[1], sums.in[2]
	back, at := r.writer(h), r.writers[h]
	if !r.writtenBefore(at, x, centre) {
		return
	}
	// inputsOf returns the gain and shift with which z was made from this x and centre, or nil.
	inputsOf := func(z *ops.Node) []*ops.Node {
		if s := r.writer(z); s.op == (ops.NormaliseOp{}) && s.in[0] == x && s.in[1] == centre {
			return s.in[2:]
		}
		return nil
	}
	var fused backend.FusedCentredSums
	var argument []*ops.Node
	if gate, ok := back.op.(ops.Gate); ok {
		if relu := r.writer(back.in[1]); relu.op == ops.ReLUOp(gate) {
			argument = inputsOf(relu.in[0])
		}
		fused = backend.FusedCentredSums{Activation: kernel.ReLUActivation, Slope: gate.Slope}
		if argument == nil {
			fused.Activation, argument = kernel.ReLUByOutput, back.in[1:]
		}
	} else if back.op == (ops.Binary{Func: kernel.GELUGrad}) {
		fused.Activation, argument = kernel.GELUActivation, inputsOf(back.in[1])
	}
	if argument == nil {
		return
	}
	in := slices.Concat([]*ops.Node{back.in[0], x, centre}, argument)
	if sum := r.onlyRead(in[0]); sum.addsTensors() {
		in = append(in, sum.in[1])
		in[0] = sum.in[0]
	}
	r.replace(at, operation{op: fused, in: in, out: []*ops.Node{sums.out[0], h}})
	r.replace(i, operation{})
}

// foldAddend joins operation i, if it is a sum, to a normalisation that it reads, and to a factor for
// each channel on its other term.
func (r rewriter) foldAddend(i int) {
	sum := r.operations[i]
	if !sum.addsTensors() {
		return
	}
	for side, term := range sum.in {
		norm := r.onlyRead(term)
		if norm.op != (ops.NormaliseOp{}) {
			continue
		}
		addend := []*ops.Node{sum.in[1-side]}
		if product := r.onlyRead(addend[0]); product.op == (ops.Binary{Func: kernel.Mul}) && size(product.in[1]) == size(norm.in[1]) {
			addend = product.in
		}
		r.replace(i, operation{op: backend.FusedNormalise{}, in: slices.Concat(norm.in, addend), out: sum.out})
		return
	}
}

// foldActivation joins operation i, if it is ReLU or GELU, to the normalisation that it reads.
func (r rewriter) foldActivation(i int) {
	s := r.operations[i]
	var fused backend.FusedNormalise
	if relu, ok := s.op.(ops.ReLUOp); ok {
		fused = backend.FusedNormalise{Activation: kernel.ReLUActivation, Slope: relu.Slope}
	} else if s.op == (ops.Unary{Func: kernel.GELU}) {
		fused.Activation = kernel.GELUActivation
	} else {
		return
	}
	if norm := r.onlyRead(s.in[0]); norm.op == (ops.NormaliseOp{}) || norm.op == (backend.FusedNormalise{}) {
		r.replace(i, operation{op: fused, in: norm.in, out: s.out})
	}
}

// addsTensors reports whether the operation is a sum of two tensors of one size.
func (s operation) addsTensors() bool {
	return s.op == (ops.Binary{Func: kernel.Add}) && size(s.in[0]) == size(s.in[1])
}

// A rewriter replaces operations where they stand, and keeps the count of each node's readers.
// An operation that has been removed has no op.
type rewriter struct {
	values
	operations []operation
	writers    map[*ops.Node]int // indices in operations
}

// writer returns the operation that writes n. For an input, that has no op.
func (r rewriter) writer(n *ops.Node) operation {
	if i, computed := r.writers[n]; computed {
		return r.operations[i]
	}
	return operation{}
}

// onlyRead is writer for a node that is read once and is not an output, so that its reader may take
// over its work. For any other node it has no op.
func (r rewriter) onlyRead(n *ops.Node) operation {
	if r.readers[n] != 1 || slices.Contains(r.outputs, n) {
		return operation{}
	}
	return r.writer(n)
}

// writtenBefore reports whether operation i may read some nodes.
func (r rewriter) writtenBefore(i int, nodes ...*ops.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *ops.Node) bool {
		writer, computed := r.writers[n]
		return computed && writer >= i
	})
}

// replace puts s in the place of operation i, and removes the operations that are then no longer needed.
func (r rewriter) replace(i int, s operation) {
	former := r.operations[i]
	r.operations[i] = s
	for _, n := range s.out {
		r.writers[n] = i
	}
	for _, n := range s.in {
		r.readers[n]++
	}
	for _, n := range former.in {
		if len(r.onlyRead(n).out) == 1 {
			r.replace(r.writers[n], operation{})
		}
		r.readers[n]--
	}
}
