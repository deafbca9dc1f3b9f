// Package protect decides which files a command may write over. It has two rules:
//
//   - An input of the command or of its run is never replaced, nor is a record of any run, sweep or
//     certificate, even if the user names it.
//   - Any other file is replaced only if the user named it, or if it is just as gengap wrote it.
//
// So a path that the user names goes through [Guard.Check], which may refuse it. One that gengap
// chooses goes through [Guard.Place], [Guard.PlacePage] or [Guard.Folder], which may choose another.
// One whose name is part of a folder's format goes through [Vacant], which may refuse it.
package protect

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/store"
)

// A Guard knows the inputs of one command. The zero value knows none, and still guards records.
type Guard struct{ inputs []input }

type input struct {
	what, path string
	mark       locate.Mark // if set, it identifies the file even after a move
}

// Add names some inputs. what says in a message what they are, as in "the run's data".
func (g *Guard) Add(what string, paths ...string) {
	for _, path := range paths {
		if path != "" {
			g.inputs = append(g.inputs, input{what: what, path: path})
		}
	}
}

// AddMarked names the inputs that a folder has stored. Relative paths start from base.
func (g *Guard) AddMarked(what string, marks locate.Marks, base string) {
	for path, mark := range marks {
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
		g.inputs = append(g.inputs, input{what, path, mark})
	}
}

// AddRun names the files that the run in a folder was made from, if there is a run.
func (g *Guard) AddRun(dir string) {
	if h, err := store.Folder(dir).Header(); err == nil && h.Imported != nil {
		g.AddMarked("a file that the run was imported from", h.Files, "")
	} else {
		g.AddMarked("the run's data", h.Files, "")
	}
}

// Check refuses a path that the user has named, if it cannot be written or must not be.
func (g *Guard) Check(path string) error {
	dir, _ := filepath.Split(path)
	if info, err := os.Stat(dir + "."); err != nil || !info.IsDir() {
		return fault.Inputf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Inputf("cannot write %s: it is a folder", path)
	}
	if what := g.Needed(path); what != "" {
		return fault.Inputf("%s is %s; choose another name", path, what)
	}
	return nil
}

// Needed describes a path if it is an input or a record, which must not be overwritten. Otherwise it returns "".
func (g *Guard) Needed(path string) (what string) {
	what = g.Input(path)
	if what != "" {
		return what
	}
	return record(path)
}

// Input says what a path is, if it is an input. Files are compared as the system sees them, so
// links and other spellings count. If a marked input is no longer at its path, any file with its content counts.
func (g *Guard) Input(path string) (what string) {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	for _, in := range g.inputs {
		same := SameFile(in.path, path) || data.ReadsArray(in.path, path)
		if same || in.mark.Size > 0 && in.mark.Size == info.Size() && !in.isAt(in.path) && in.isAt(path) {
			return in.what
		}
	}
	return ""
}

func (in input) isAt(path string) bool { return in.mark == locate.MarkOf(path) }

// SameFile reports whether two paths lead to one file, which is there.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}

// records has, for the file that marks a kind of folder, the others there that a command could be told to write.
var records = []struct {
	kind, marker string
	names        []string
}{
	{"sweep", "sweep.json", []string{"results.csv"}},
	{"certificate", "certificate.json", []string{
		"prior-mean.safetensors", "prior-sigma.safetensors", "posterior-mean.safetensors", "posterior-sigma.safetensors",
	}},
}

// record ignores the case of a name, as some file systems do.
func record(path string) (what string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir, name := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir + ".")
	name = strings.ToLower(name)
	if err != nil {
		return ""
	}
	if store.Folder(dir).Keeps(name) {
		return "one of the run's own files"
	}
	for _, r := range records {
		if !slices.Contains(r.names, name) {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, r.marker)); err == nil {
			return fmt.Sprintf("one of the %s's own files", r.kind)
		}
	}
	return ""
}

// Place returns where to write a file whose name gengap has chosen. That is path, unless something is there
// that must stay. Then it is the first of NAME-gengap.EXT, NAME-gengap-2.EXT, … that is free.
// unchanged reports whether a file is just as gengap wrote it.
func (g *Guard) Place(path string, unchanged func(path string) bool) string {
	suffix := filepath.Ext(path)
	stem := strings.TrimSuffix(path, suffix)
	for n := 1; ; n++ {
		info, absent := os.Lstat(path)
		if g.Needed(path) == "" && (absent != nil || info.Mode().IsRegular() && unchanged(path)) {
			return path
		}
		path = stem + "-gengap" + suffix
		if n > 1 {
			path = fmt.Sprintf("%s-gengap-%d%s", stem, n, suffix)
		}
	}
}

// Vacant refuses the path of a record that must keep its name, if something is there already. A file
// that holds exactly the content to be written is no obstacle; nil stands for content that is not yet known.
func Vacant(path string, content []byte) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // nothing is there, or else the write will say what is wrong
	}
	if content != nil && info.Mode().IsRegular() && info.Size() == int64(len(content)) {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			return nil
		}
	}
	return fault.Inputf("%s is not this run's, and would be overwritten; move it, or choose another folder", path)
}

// Note tells the user that Place chose another path than the usual. If it did not, there is no note.
func Note(usual, path string) []string {
	if path == usual {
		return nil
	}
	return []string{fmt.Sprintf("%s is an input, or not as gengap wrote it, so it stays. The new file is %s.", usual, filepath.Base(path))}
}
