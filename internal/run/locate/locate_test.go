package locate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	const run, stored = "a/b/c/d/project/runs/first", "old/tables/iris.csv"
	for name, c := range map[string]struct {
		good, changed string // paths, separated by spaces
		want          string
	}{
		"in its place":             {stored + " " + run + "/iris.csv", "", stored},
		"in the run's folder":      {run + "/iris.csv", "", run + "/iris.csv"},
		"beside the run":           {"a/b/c/d/project/runs/iris.csv", "", "a/b/c/d/project/runs/iris.csv"},
		"as it lay to the run":     {"a/b/c/d/project/tables/iris.csv", "", "a/b/c/d/project/tables/iris.csv"},
		"in the data cache":        {"cache/iris.csv", "", "cache/iris.csv"},
		"a copy of a changed file": {"cache/iris.csv", stored, "cache/iris.csv"},
		"changed, with no copy":    {"", stored + " cache/iris.csv", stored},
		"only a namesake":          {"", "cache/iris.csv", "cache/iris.csv"},
		"renamed, or elsewhere":    {run + "/flowers.csv work/iris.csv a/iris.csv", "", stored},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			put := func(paths, content string) {
				for path := range strings.FieldsSeq(paths) {
					path = filepath.Join(top, path)
					if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(content), 0o666) != nil {
						t.Fatal("cannot write", path)
					}
				}
			}
			put(c.good+" original", "1,2")
			put(c.changed+" work/other", "1,3")
			t.Chdir(filepath.Join(top, "work"))
			t.Setenv("GENGAP_DATA", filepath.Join(top, "cache"))
			mark := MarkOf(filepath.Join(top, "original"))
			if got := Find(filepath.Join(top, stored), mark, filepath.Join(top, run)); got != filepath.Join(top, c.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAFolderIsFoundByItsNameOnAnySystem(t *testing.T) {
	top := t.TempDir()
	want := filepath.Join(top, "pictures", "cats")
	if err := os.MkdirAll(want, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, stored := range []string{`Q:\Users\ann\pictures\cats`, "/nowhere/ann/pictures/cats"} {
		if got := Find(stored, MarkOf(want), filepath.Join(top, "runs", "first")); got != want {
			t.Errorf("%s: got %s", stored, got)
		}
	}
}
