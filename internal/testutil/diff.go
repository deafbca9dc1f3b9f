package testutil

import (
	"math"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Diff is cmp.Diff for large values without cycles, such as the histories of two runs. NaN
// equals itself. The options apply only if the values are not identical, which cmp is slow to see.
func Diff(want, got any, options ...cmp.Option) string {
	if identical(reflect.ValueOf(want), reflect.ValueOf(got)) {
		return ""
	}
	return cmp.Diff(want, got, cmpopts.EquateNaNs(), cmp.Options(options))
}

func identical(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return a.Float() == b.Float() || math.IsNaN(a.Float()) && math.IsNaN(b.Float())
	case reflect.Pointer, reflect.Interface:
		return identical(a.Elem(), b.Elem())
	case reflect.Struct:
		return allIdentical(a.NumField(), a.Field, b.Field)
	case reflect.Slice:
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && allIdentical(a.Len(), a.Index, b.Index)
	case reflect.Map:
		for key, value := range a.Seq2() {
			if !identical(value, b.MapIndex(key)) {
				return false
			}
		}
		return a.IsNil() == b.IsNil() && a.Len() == b.Len()
	}
	return a.Comparable() && a.Equal(b)
}

func allIdentical(n int, a, b func(int) reflect.Value) bool {
	for i := range n {
		if !identical(a(i), b(i)) {
			return false
		}
	}
	return true
}
