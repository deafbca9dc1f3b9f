package testutil

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestAValueEqualsOnlyItself(t *testing.T) {
	type record struct {
		Key     string
		Numbers []float64
	}
	values := func() []any {
		return []any{
			nil, 1, 2, 1.0, float32(1), math.NaN(), float32(math.NaN()), "1", [1]int{1}, [1]int{2},
			[]int(nil), []int{}, []int{1}, []int{1, 2}, []int{1, 3}, []any{nil}, []any{1},
			map[int]any(nil), map[int]any{}, map[int]any{1: nil}, map[int]any{2: nil}, map[int]any{1: 1}, map[int]any{1: 1, 2: 1},
			(*record)(nil), &record{}, &record{Key: "a"}, &record{"a", []float64{0}}, &record{"a", []float64{math.NaN()}},
		}
	}
	for i, a := range values() {
		for j, b := range values() {
			if diff := Diff(a, b); (diff == "") != (i == j) {
				t.Errorf("%#v and %#v differ by %q", a, b, diff)
			}
		}
	}
	if diff := Diff([]int(nil), []int{}, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("an option was ignored: %s", diff)
	}
}
