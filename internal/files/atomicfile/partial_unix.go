//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// hold locks a partial file, which tells others that its writer lives. It reports whether the file is still there.
func hold(file *os.File) bool {
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return false
	}
	_, err := os.Lstat(file.Name())
	return !errors.Is(err, fs.ErrNotExist)
}

// publish closes the file last, so that it is held for as long as it has a partial's name.
func publish(file *os.File, path string) error {
	if err := Rename(file.Name(), path); err != nil {
		return err
	}
	return file.Close()
}

// removeIfAbandoned goes by the lock, or on a file system that has none, by a day without a write.
func removeIfAbandoned(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }() // nothing is written
	refusal := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	info, err := file.Stat()
	if refusal == nil || !errors.Is(refusal, unix.EWOULDBLOCK) && err == nil && time.Since(info.ModTime()) > 24*time.Hour {
		_ = os.Remove(path) // what stays only takes room
	}
}
