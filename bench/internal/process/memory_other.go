//go:build !unix

package process

import (
	"math"
	"os"
)

// PeakMemory is NaN, as this system does not report it for a finished process.
func PeakMemory(*os.ProcessState) float64 { return math.NaN() }
