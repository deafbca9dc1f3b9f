//go:build !unix

package slurm

import "os"

var warningSignal os.Signal
