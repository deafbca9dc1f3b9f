package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAbandonedPartialsAreCleared(t *testing.T) {
	dir := t.TempDir()
	kept := []string{"a.partial", "a.svg", "a.svg.partial", "busy", "film.DOWNLOAD.partial"}
	for _, name := range append(kept, "a.svg.ABCDEFGH.partial", "other.npy.gengap-ABCDEFGH.partial") {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	wantKept := func(err error) {
		t.Helper()
		var names []string
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			names = append(names, file.Name())
		}
		if err != nil || !slices.Equal(names, kept) {
			t.Errorf("the folder has %v (%v)", names, err)
		}
	}
	wantKept(Copy(filepath.Join(dir, "a.svg"), strings.NewReader("")))
	wantKept(Write(filepath.Join(dir, "busy"), func(io.Writer) error {
		RemovePartials(filepath.Join(dir, "busy")) // as a second writer does
		return nil
	}))
}
