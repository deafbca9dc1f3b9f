package store

import (
	"cmp"
	"iter"
	"slices"
)

// History gives the values by step, leaving out any that was taken again with the same options.
func (l *Log) History() iter.Seq[Value] {
	return l.byStep(0, func(v Value) identity { return identity{v.Key, v.Options} })
}

// Since gives the values from an index on by step, and of those with one step and key only the last.
func (l *Log) Since(index int) iter.Seq[Value] {
	return l.byStep(index, func(v Value) identity { return identity{key: v.Key} })
}

type identity struct{ key, options string }

// byStep sorts values by step. Of those with one step and identity it gives the last, at the position of the first.
func (l *Log) byStep(from int, identify func(Value) identity) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		indices := make([]int32, l.Len()-from)
		for i := range indices {
			indices[i] = int32(from + i)
		}
		slices.SortFunc(indices, func(a, b int32) int { return int(cmp.Or(l.entries[a].step-l.entries[b].step, a-b)) })
		var values []Value
		seen := map[identity]int{}
		for i, index := range indices {
			v := l.At(int(index))
			if j, again := seen[identify(v)]; again {
				values[j] = v
			} else {
				seen[identify(v)] = len(values)
				values = append(values, v)
			}
			if i+1 < len(indices) && int(l.entries[indices[i+1]].step) == v.Step {
				continue
			}
			for _, v := range values {
				delete(seen, identify(v))
				if !yield(v) {
					return
				}
			}
			values = values[:0]
		}
	}
}

// WithLosses merges the minibatch losses of the steps after done into values, which must be ordered by step.
func (l *Log) WithLosses(done int, values iter.Seq[Value]) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		step := done
		lossesUpTo := func(last int) (more bool) {
			for more = true; more && step < min(last, len(l.BatchLosses)); more = yield(l.BatchLoss(step)) {
				step++
			}
			return more
		}
		for v := range values {
			if !lossesUpTo(v.Step) || !yield(v) {
				return
			}
		}
		lossesUpTo(len(l.BatchLosses))
	}
}
