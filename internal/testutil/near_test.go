package testutil

import (
	"math"
	"testing"
)

func TestOnlyFiniteNumbersAreNear(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want, tolerance float64
		absolute, relative   bool
	}{
		{1, 1, 0, true, true},
		{-9, -8, 0.125, false, true},
		{-8, -7, 0.125, false, false},
		{0.25, 0, 0.25, true, false},
		{nan, 1, inf, false, false},
		{1, nan, inf, false, false},
		{nan, nan, 1, false, false},
		{1, 1, nan, false, false},
		{1, inf, 1, false, false},
		{inf, 1, inf, false, false},
		{inf, inf, 1, false, false},
	} {
		absolute, relative := spy{TB: t}, spy{TB: t}
		WantNear(&absolute, "x", c.got, c.want, c.tolerance)
		if Near(c.got, c.want, c.tolerance) != c.absolute || absolute.Failed() == c.absolute {
			t.Errorf("%+v: wrong by the absolute tolerance", c)
		}
		WantNearRelative(&relative, "x", c.got, c.want, c.tolerance)
		if NearRelative(c.got, c.want, c.tolerance) != c.relative || relative.Failed() == c.relative {
			t.Errorf("%+v: wrong by the relative tolerance", c)
		}
	}
}
