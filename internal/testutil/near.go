// Package testutil has the helpers that the tests of many packages share.
//
// Compare floating-point numbers with [Near] or [WantNear]. Every comparison with NaN is false,
// so a test that fails "if math.Abs(got-want) > tolerance" passes when got is NaN.
package testutil

import "math"

// T is the part of testing.TB that rapid's property tests have too.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Near reports whether |got − want| ≤ tolerance. It is false if got or want is NaN or infinite,
// whatever the tolerance.
func Near(got, want, tolerance float64) bool {
	distance := math.Abs(got - want)
	return distance <= tolerance && !math.IsInf(distance, 1)
}

// NearRelative is [Near] with the tolerance fraction·|want|.
func NearRelative(got, want, fraction float64) bool {
	return Near(got, want, fraction*math.Abs(want))
}

// WantNear fails the test unless got is [Near] want. The message calls the value what.
func WantNear(t T, what string, got, want, tolerance float64) {
	t.Helper()
	if !Near(got, want, tolerance) {
		t.Errorf("%s is %v, want %v ± %.3g", what, got, want, tolerance)
	}
}

// WantNearRelative is [WantNear] with the tolerance fraction·|want|.
func WantNearRelative(t T, what string, got, want, fraction float64) {
	t.Helper()
	WantNear(t, what, got, want, fraction*math.Abs(want))
}
