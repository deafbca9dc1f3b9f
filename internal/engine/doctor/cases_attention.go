package doctor

import "github.com/gengap/gengap/internal/engine/ops"

// attention has the ops of a small transformer.
func (m *generator) attention() []opCase {
	const heads, steps, width, tokens = 4, 17, 16, 31
	const values, scores = batch * heads * steps * width, batch * heads * steps * steps
	x, y, weights, ids := m.signed(values), m.signed(values), m.uniform(scores, 0, 0.1), m.integers(values/width, tokens)
	batched := func(each ops.MatMulOp) any { return ops.BatchMatMulOp{Each: each, Count: batch * heads} }
	return []opCase{
		m.newCase("swap of axes", ops.Swap{Outer: batch, A: steps, B: heads, Inner: width}, values, x),
		m.newCase("batched product, scores", batched(ops.MatMulOp{M: steps, N: steps, K: width, TransB: true}), scores, x, y),
		m.newCase("batched product, gradient", batched(ops.MatMulOp{M: steps, N: width, K: steps, TransA: true}), values, weights, x),
		m.newCase("softmax", ops.SoftmaxOp{Cols: steps, Scale: 0.25}, scores, m.uniform(scores, -60, 60)),
		m.newCase("softmax, gradient", ops.SoftmaxGrad{Cols: steps, Scale: 0.25}, scores, m.signed(scores), weights),
		m.newCase("standardise rows", ops.StandardiseOp{Cols: heads * width, Epsilon: 1e-5}, values, x),
		m.newCase("standardise rows, gradient", ops.StandardiseGrad{Cols: heads * width, Epsilon: 1e-5}, values, y, x),
		m.newCase("lookup", ops.LookupOp{Tokens: tokens, Width: width}, values, m.signed(tokens*width), ids),
		m.newCase("lookup, gradient", ops.LookupGrad{Tokens: tokens, Width: width}, tokens*width, x, ids),
	}
}
