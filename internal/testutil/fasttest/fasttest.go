// Package fasttest spares a test binary that makes thousands of tiny runs two fixed costs.
package fasttest

import (
	"runtime"
	"testing"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// Main runs the tests without waiting for the disk, and with fewer garbage collections.
func Main(m *testing.M) {
	defer atomicfile.Disposable("")()
	// A heap of a few megabytes is collected all the time. This counts as live, and is never touched.
	ballast := make([]byte, 32<<20)
	m.Run()
	runtime.KeepAlive(ballast)
}
