//go:build unix

package process

import (
	"os"
	"runtime"
	"syscall"
)

// PeakMemory returns the most bytes that a finished process had resident.
func PeakMemory(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
