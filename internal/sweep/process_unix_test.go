//go:build unix

package sweep

import (
	"os"
	"path/filepath"
	"testing"
)

// A file that no one may execute is refused just as one in a folder that is mounted noexec.
func TestAWorkerStartsThoughItsFolderForbidsPrograms(t *testing.T) {
	dir := t.TempDir()
	kept, original := filepath.Join(dir, "kept"), filepath.Join(dir, "original")
	for path, mode := range map[string]os.FileMode{kept: 0o666, original: 0o777} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\necho \"$1\"\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	p := &process{folder: Folder(dir), executable: kept, original: original, output: func(string) {}}
	if err := p.start(); err != nil {
		t.Fatal(err)
	}
	defer p.stop()
	if _, said := p.listen(); said != WorkerCommand {
		t.Errorf("the worker said %q", said)
	}
}
