package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Syncing a closed file fails, which shows whether it was tried.
func TestOnlyDisposableFilesGoUnsynced(t *testing.T) {
	dir := t.TempDir()
	file, err := os.Create(filepath.Join(dir, "file"))
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	defer Disposable(filepath.Join(dir, "other"))()
	undo := Disposable(dir)
	if err := Sync(file); err != nil {
		t.Errorf("a disposable file was synced: %v", err)
	}
	if undo(); !errors.Is(Sync(file), os.ErrClosed) {
		t.Error("a file that must last was not synced")
	}
}
