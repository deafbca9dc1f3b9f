package atomicfile

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"
)

// patience is how long Retry keeps trying. A virus scanner, an indexer or a backup holds a new file for less time than
// that.
const patience = 10 * time.Second

// Retry repeats an operation on a file while another program holds that open.
func Retry(operation func() error) error {
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		err := operation()
		if !held(err, runtime.GOOS) {
			return err
		}
		if time.Since(began) > patience {
			return fmt.Errorf("%w; close any program that has the file open", err)
		}
		time.Sleep(pause)
	}
}

// What Windows answers about a file that is open elsewhere. Other systems say EBUSY of one on a Windows share.
const (
	accessDenied     syscall.Errno = 5
	sharingViolation syscall.Errno = 32
	lockViolation    syscall.Errno = 33
)

func held(err error, system string) bool {
	number, _ := errors.AsType[syscall.Errno](err)
	if system == "windows" {
		return number == accessDenied || number == sharingViolation || number == lockViolation
	}
	return number == syscall.EBUSY
}
