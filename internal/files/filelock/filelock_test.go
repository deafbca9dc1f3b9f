package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"github.com/gengap/gengap/internal/fault"
)

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	if err := os.WriteFile(path, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		unlock, err := Try(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Try(path); !errors.Is(err, ErrHeld) {
			t.Errorf("a second Try gave %v", err)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Wait(brief, path); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("waiting in vain gave %v", err)
		}
		time.AfterFunc(time.Second, func() { _ = unlock() })
		second, err := Wait(t.Context(), path)
		if err != nil || second() != nil {
			t.Errorf("waiting gave %v", err)
		}
	})
	if content, _ := os.ReadFile(path); string(content) != "mine" {
		t.Errorf("the file now holds %q", content)
	}
}

func TestAFileSystemWithoutLocksIsNamed(t *testing.T) {
	defer func() { tryLock = (*flock.Flock).TryLock }()
	for number, lacking := range map[syscall.Errno]bool{syscall.ENOLCK: true, syscall.ENOSYS: true, syscall.EOPNOTSUPP: true, syscall.EIO: false} {
		tryLock = func(*flock.Flock) (bool, error) { return false, number }
		_, err := Wait(t.Context(), filepath.Join("scratch", "lock"))
		said := errors.Is(err, ErrNoLocks) && errors.Is(err, fault.ErrInput) && strings.Contains(err.Error(), "scratch has no file locks")
		if err == nil || said != lacking {
			t.Errorf("%v gave %v", number, err)
		}
	}
}
