// Package property runs property tests on the same cases each time. Others are tried
// with go test -args -rapid.seed=N.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check is rapid.Check, with a fixed seed unless one is given.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number always parses
	}
	rapid.Check(t, holds)
}
