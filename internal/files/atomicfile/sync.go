package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// disposable holds pointers to the prefixes given to Disposable.
var disposable sync.Map

// Disposable turns off syncing for the paths that begin with prefix, until undo is called. It is for temporary files,
// which need not survive a loss of power.
func Disposable(prefix string) (undo func()) {
	disposable.Store(&prefix, nil)
	return func() { disposable.Delete(&prefix) }
}

// Sync sends a file to the disk, unless it is disposable.
func Sync(file *os.File) error {
	for prefix := range disposable.Range {
		if strings.HasPrefix(file.Name(), *prefix.(*string)) {
			return nil
		}
	}
	return file.Sync()
}

// SyncName sends the folder that lists a path to the disk, where that can be done: Windows and
// some network file systems refuse it.
func SyncName(path string) {
	if dir, err := os.Open(filepath.Dir(filepath.Clean(path))); err == nil {
		_, _ = Sync(dir), dir.Close()
	}
}
