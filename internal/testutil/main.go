package testutil

import (
	"runtime"
	"testing"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// Main is a TestMain for packages that make thousands of tiny runs. It runs the tests without
// waiting for the disk, and with fewer garbage collections.
func Main(m *testing.M) {
	defer atomicfile.Disposable("")()
	// A heap of a few megabytes is collected all the time. This counts as live, and is never touched.
	ballast := make([]byte, 32<<20)
	m.Run()
	runtime.KeepAlive(ballast)
}
