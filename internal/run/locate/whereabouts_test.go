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
		"in its place":                {stored + " work/iris.csv", "", stored},
		"in the run's folder":         {run + "/iris.csv", "", run + "/iris.csv"},
		"as it lay to the run":        {"a/b/c/d/project/tables/iris.csv", "", "a/b/c/d/project/tables/iris.csv"},
		"in the working folder":       {"work/data/iris.csv", "work/iris.csv", "work/data/iris.csv"},
		"with the named sets":         {"cache/iris.csv", "", "cache/iris.csv"},
		"under another name":          {"work/new/flowers.txt", "work/iris.csv work/a.csv", "work/new/flowers.txt"},
		"a copy of a changed file":    {"work/backup.csv", stored, "work/backup.csv"},
		"changed, with no copy":       {"", stored + " work/iris.csv", stored},
		"only a namesake":             {"", "work/iris.csv work/a.csv", "work/iris.csv"},
		"too far down, up, or hidden": {"work/x/y/iris.csv a/iris.csv work/.git/iris.csv", "work/a.csv", stored},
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
