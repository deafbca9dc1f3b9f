package report

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func asUser(t *testing.T, name string) {
	for _, variable := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(variable, "/people/"+name)
	}
	t.Setenv("USER", name)
}

func TestPathsLoseTheirFoldersAndOtherTextStays(t *testing.T) {
	asUser(t, "zelda")
	c := newCensor("/mnt/my disk/iris.csv")
	for text, want := range map[string]string{
		"open /home/bob/work/x.csv: denied":         "open x.csv: denied",
		`"C:\Users\Bob van Dyk\w.safetensors" is`:   `"w.safetensors" is`,
		"/Users/bob is missing, and /tmp/a/b too":   "~ is missing, and b too",
		"mkdir /scratch/zelda: denied":              "mkdir ~: denied",
		"in zelda/runs/a and file=../x/y.bin":       "in a and file=y.bin",
		"/mnt/my disk/iris.csv has changed":         "iris.csv has changed",
		"ph_dim/loss, /rho and 1/2 (cnn:32,64/128)": "ph_dim/loss, /rho and 1/2 (cnn:32,64/128)",
	} {
		if got := c.text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNoPathKeepsAUsersName(t *testing.T) {
	asUser(t, "zelda")
	c := newCensor()
	property.Check(t, func(t *rapid.T) {
		root := rapid.SampledFrom([]string{"/people/zelda", "/home/yorick", `D:\Users\yorick`, "/net/fs1/zelda", "../zelda", `\\server\zelda`}).Draw(t, "root")
		text := rapid.StringMatching(`([a-x]{1,4}[ =:(,"]){0,2}`).Draw(t, "before") + root +
			rapid.StringMatching(`([/\\][a-x .]{1,5}){0,3}(\.?[ :)",][a-x ]{0,4}|\.)?`).Draw(t, "after")
		if got := c.text(text); strings.Contains(got, "zelda") || strings.Contains(got, "yorick") {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestPagesNameNobody(t *testing.T) {
	asUser(t, "zelda")
	made := func(source string) *madeRun {
		m := shortRun(measures.Value{Key: "own", Undefined: "open /people/zelda/own.txt: denied", Note: "from /home/zelda/x"})
		m.notes, m.source, m.values[len(m.values)-1].Options = []string{"Read " + source + "."}, source, "file="+source
		return m
	}
	sources := []string{"/people/zelda/a/rows.csv", "/people/zelda/b/rows.csv", "/people/zelda"}
	var points []madePoint
	for _, source := range sources {
		points = append(points, madePoint{settings: map[string]string{"data": source}, run: made(source).evaluated(10, 0, float64(len(points))/8)})
	}
	points = append(points, madePoint{settings: map[string]string{"data": "zelda/c.csv"}, reason: "write /people/zelda/grid/runs/log: no space"})
	swept := sweepHTML(t, makeSweep(t, []string{"data"}, points), SweepOptions{})
	wantShown(t, swept, "rows.csv (2)", "write log: no space")
	for _, page := range []string{swept, runPage(t, made(sources[0]).write(t, t.TempDir()+"/zelda"))} {
		for _, word := range []string{"zelda", "/people"} {
			if at := strings.Index(page, word); at >= 0 {
				t.Errorf("a page has %s", page[at-100:at+50])
			}
		}
	}
}
