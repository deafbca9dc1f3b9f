package sweep

import (
	"encoding/csv"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings"
)

func put(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAnOversizedListOfRunsIsRefused(t *testing.T) {
	f := Folder(t.TempDir())
	for want, content := range map[string]string{
		"items, and the limit": `{"format":1,"runs":[` + strings.Repeat("{},", int(recordItems.Most)+1) + "{}]}",
		"max depth":            strings.Repeat("[", 1e5),
		"names no run":         `{"format":1,"runs":[{"id":"../x"}]}`,
		"use a newer one":      `{"runs":"in another form","format":99}`,
		"bytes, and the limit": "",
	} {
		if put(t, f.Path(manifestFile), content); content == "" && os.Truncate(f.Path(manifestFile), recordBytes.Most+1) != nil {
			t.Fatal("cannot make a large file")
		}
		if _, err := f.Read(); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARunWithADamagedLogIsMended(t *testing.T) {
	const text = "seeds = 2\n"
	f := Folder(t.TempDir())
	broken := do(t, plan(t, f, text), "train train").Runs[1]
	want := columns(t, f)
	put(t, f.Run(broken.ID).Path("log.msgpack"), "")
	put(t, f.Path(stateDir, broken.ID+".json"), "{")
	if table, err := f.Read(); err != nil || table.Runs[1].Status != Failed || !strings.Contains(table.Runs[1].Reason, "damaged") {
		t.Fatalf("got %+v and %v", table, err)
	}
	do(t, plan(t, f, text), "resume")
	for name, cells := range columns(t, f) {
		if cells != want[name] {
			t.Errorf("%s is %s, and was %s", name, cells, want[name])
		}
	}
}

// FuzzRecords reads a sweep with any list of runs, and any memo of one of them.
func FuzzRecords(f *testing.F) {
	const id = "r0123456789abcdef"
	f.Add(`{"format":1,"base":"/a","executable":"x","columns":["lr","seed"],"files":{"a.csv":{"size":1,"sha256":"0"}},`+
		`"runs":[{"id":"`+id+`","settings":{"lr":["0.1"],"measure":["none"]}},{"id":"r0000000000000000","settings":{"seed":["1"]}}]}`,
		`{"measures":["a"],"status":"failed","error":"=x\ny","seconds":1.5,"renamed":{"a":"b"}}`)
	f.Add(`{"format":1,"columns":["lr","no such flag",""],"runs":[{"id":"`+id+`","settings":{"lr":[],"":null}}]}`, `{"status":"finished"}`)
	f.Add(`{"format":1}`, "null")
	folder := Folder(f.TempDir())
	if err := os.Mkdir(folder.Path(stateDir), 0o777); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, list, memo string) {
		put(t, folder.Path(manifestFile), list)
		put(t, folder.Path(stateDir, id+".json"), memo)
		table, err := folder.Read()
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatal(err)
			}
			return
		}
		var text strings.Builder
		if err := table.writeCSV(&text); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		if err != nil || len(rows) != len(table.Runs)+1 || table.Count(Pending)+table.Count(Diverged)+table.Count(Failed) != len(table.Runs) {
			t.Fatalf("%d runs, none of them trained, gave %q (%v)", len(table.Runs), text.String(), err)
		}
		m, _ := folder.manifest()
		for _, e := range m.Runs {
			_, _ = settings.Parse(e.values(), settings.Extras{}) // it must not panic
		}
	})
}
