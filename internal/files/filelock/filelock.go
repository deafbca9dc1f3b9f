// Package filelock takes exclusive locks on files, which the system releases when their process ends.
package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/gengap/gengap/internal/fault"
)

var (
	// ErrHeld is the error of Try while another process, or another caller in this one, has the lock.
	ErrHeld = errors.New("in use by another process")
	// ErrNoLocks is matched by the error of a file system that has no locks.
	ErrNoLocks = errors.New("has no file locks")
)

// tryLock is replaced in tests, which have no such file system.
var tryLock = (*flock.Flock).TryLock

// Try locks the file at path, and makes it if need be. It changes no byte of a file that is there.
func Try(path string) (unlock func() error, err error) {
	// NFSv4 grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	switch locked, err := tryLock(lock); {
	case errors.Is(err, syscall.ENOLCK), errors.Is(err, errors.ErrUnsupported): // the second is ENOSYS or EOPNOTSUPP
		return nil, fault.Inputf("the file system of %s %w (%v), and gengap needs them to keep two processes from writing to one folder; "+
			"choose a folder on another file system, or have this one mounted with locks (lockd for NFS, -o flock for Lustre)",
			filepath.Dir(path), ErrNoLocks, err)
	case err != nil:
		return nil, err
	case !locked:
		return nil, ErrHeld
	}
	return lock.Unlock, nil
}

// Wait is Try, repeated until the holder lets go or the context ends.
func Wait(ctx context.Context, path string) (unlock func() error, err error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if unlock, err = Try(path); !errors.Is(err, ErrHeld) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(50 * time.Millisecond):
		}
	}
}
