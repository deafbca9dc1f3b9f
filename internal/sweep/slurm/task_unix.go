//go:build unix

package slurm

import (
	"os"
	"syscall"
)

var warningSignal os.Signal = syscall.SIGUSR1
