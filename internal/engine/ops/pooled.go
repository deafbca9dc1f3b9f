package ops

// derivePooled is a cheaper form of op.derive, for a gradient g that has come back
// through max-pooling. Such a g is PoolScatter(pooled, index): it is zero except at each
// patch's maximum, so some derivatives can be computed on the smaller tensor pooled.
// It returns nil if it has no such form.
//
// These identities are applied during differentiation, and not by package plan, so that a
// second derivative is taken of the cheaper form too. The order of its sums, and so its
// bits, depend on that.
func derivePooled(op Op, i int, out, g *Node) *Node {
	scatter, ok := Of(g).(PoolScatter)
	if !ok {
		return nil
	}
	pooled, index := Children(g)[0], Children(g)[1]
	switch op := op.(type) {
	case ReLUOp:
		// If this ReLU's output is what was pooled, only its maxima need to be gated.
		if Of(index) == PoolIndex(scatter) && Children(index)[0] == out {
			maxima := Children(index)[1]
			return apply(scatter, g.Shape(), gate(pooled, maxima, op.Slope), index)
		}
	case NormaliseOp:
		// Its sums over the rows have terms only at the maxima.
		if in := Children(out); i > 0 {
			x := apply(PoolGather(scatter), pooled.Shape(), in[0], index)
			return op.derive(i, []*Node{x, in[1], in[2], in[3]}, nil, pooled)
		}
	case Conv:
		// The gradient by the bias is each channel's sum, which scattering does not change.
		if i == 2 {
			return SumAxes(pooled, 0, 3)
		}
	}
	return nil
}
