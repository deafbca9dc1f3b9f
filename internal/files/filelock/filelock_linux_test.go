package filelock

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// NFSv4 turns the lock into a write lock of fcntl, which a descriptor that is only open for reading cannot take.
func TestTheLockIsOneThatNFSGrants(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unlock() }()
	locked, _ := os.Stat(path)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range descriptors {
		if info, err := os.Stat("/proc/self/fd/" + entry.Name()); err == nil && os.SameFile(info, locked) {
			fd, _ := strconv.Atoi(entry.Name())
			if err := unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
				t.Error(err)
			}
			return
		}
	}
	t.Error("the file is not open")
}
