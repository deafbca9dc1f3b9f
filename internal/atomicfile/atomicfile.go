// Package atomicfile writes files that appear whole or not at all, and that outlast a loss of power.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var partialName = regexp.MustCompile(`\.[A-Z2-7]{8}\.partial$`)

// IsPartial reports whether a name is that of a file that Write has not finished, as a kill leaves one.
func IsPartial(name string) bool { return partialName.MatchString(name) }

// RemovePartials removes those of one path, which would fail a Write that is under way.
func RemovePartials(path string) {
	dir := filepath.Dir(path)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if name := file.Name(); IsPartial(name) && partialName.ReplaceAllString(name, "") == stemOf(path) {
			_ = os.Remove(filepath.Join(dir, name)) // what stays only takes room
		}
	}
}

// stemOf leaves room for a partial file's suffix.
func stemOf(path string) string { return fmt.Sprintf("%.50s", filepath.Base(path)) }

// Write has fill write a file beside path, which then takes its place. On any error the former
// file, if there was one, stays as it was. Of two writers at once, the later one's file stays.
func Write(path string, fill func(w io.Writer) error) (err error) {
	dir, _ := filepath.Split(path)
	partial := dir + fmt.Sprintf("%s.%.8s.partial", stemOf(path), rand.Text())
	defer func() {
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == partial {
			failure.Path = path // the only name that the user knows
		}
	}()
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(partial) }() // both are done already, unless it fails or fill panics
	buffered := bufio.NewWriter(file)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := cmp.Or(buffered.Flush(), Sync(file), file.Close()); err != nil {
		return err
	}
	return Rename(partial, path)
}

// Copy is Write with what a reader gives.
func Copy(path string, from io.Reader) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, from)
		return err
	})
}

// Tests put these in the system's place.
var rename, remove = os.Rename, os.Remove

// Rename moves a file or folder for good.
func Rename(from, to string) error {
	defer SyncName(to)
	return Retry(func() error { return rename(from, to) })
}

// Remove removes a file for good, if it is there.
func Remove(path string) error {
	err := Retry(func() error { return remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	SyncName(path)
	return err
}

// MakeFolder makes a folder for good, if it is not there.
func MakeFolder(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	defer SyncName(path)
	return os.MkdirAll(path, 0o777)
}
