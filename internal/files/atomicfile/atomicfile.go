// Package atomicfile writes files that appear whole or not at all, and that outlast a loss of power.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
)

// Write calls fill on a temporary file beside path, and then renames that to path. After any error the former file, if
// there was one, is unchanged. If two writers race, the later one's file stays. Write replaces whatever is at path:
// package protect decides whether that is allowed.
func Write(path string, fill func(w io.Writer) error) (err error) {
	partial, file, err := createPartial(path)
	defer func() {
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == partial {
			failure.Path = path // the only name that the user knows
		}
	}()
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(partial) }() // both are done already, unless it fails or fill panics
	buffered := bufio.NewWriter(file)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := cmp.Or(buffered.Flush(), Sync(file)); err != nil {
		return err
	}
	return publish(file, path)
}

// Copy is Write with what a reader gives.
func Copy(path string, from io.Reader) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, from)
		return err
	})
}

// Tests replace these.
var rename, remove = os.Rename, os.Remove

// Rename moves a file or folder, and syncs the change to disk.
func Rename(from, to string) error {
	defer SyncName(to)
	return Retry(func() error { return rename(from, to) })
}

// Remove removes a file if it exists, and syncs the change to disk.
func Remove(path string) error {
	err := Retry(func() error { return remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	SyncName(path)
	return err
}

// MakeFolder creates a folder if it does not exist, and syncs the change to disk.
func MakeFolder(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	defer SyncName(path)
	return os.MkdirAll(path, 0o777)
}
