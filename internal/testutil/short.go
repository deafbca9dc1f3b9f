package testutil

import (
	"maps"
	"slices"
	"testing"
)

// SkipIfShort skips a slow test under go test -short. It is for those that cannot be made smaller.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is too slow for -short")
	}
}

// Size returns full, or short under go test -short.
func Size[N any](full, short N) N {
	if testing.Short() {
		return short
	}
	return full
}

// Sample returns all the cases, or under go test -short the first and every nth after it.
func Sample[C any](n int, cases []C) (sample []C) {
	for group := range slices.Chunk(cases, Size(1, n)) {
		sample = append(sample, group[0])
	}
	return sample
}

// SampleMap is [Sample] for named cases, in the order of their names.
func SampleMap[C any](n int, cases map[string]C) map[string]C {
	sample := map[string]C{}
	for _, name := range Sample(n, slices.Sorted(maps.Keys(cases))) {
		sample[name] = cases[name]
	}
	return sample
}
