package protect

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/files/atomicfile"
)

const (
	listName    = ".gengap-files"
	listHeading = "# The SHA-256 of each file that gengap wrote here. It writes over no file that differs.\n"
)

// A Folder is a folder in which gengap chooses the names of files that cannot carry a checksum of their own, such as
// tables and images. It keeps a list of the checksums of what was written. Lines are only ever added, each before its
// file appears, so neither a kill nor a second writer can make one of gengap's files look like a user's. A Folder is
// safe for concurrent use.
type Folder struct {
	guard *Guard
	dir   string
	list  string // its path

	one   sync.Mutex
	lines map[string]bool
	names map[string]bool
}

// Folder opens a folder, which must exist.
func (g *Guard) Folder(dir string) *Folder {
	f := &Folder{guard: g, dir: dir, lines: map[string]bool{}, names: map[string]bool{}}
	f.list = g.Place(filepath.Join(dir, listName), func(path string) bool {
		content, err := limit.Page.ReadFile(path)
		return err == nil && (len(content) == 0 || bytes.HasPrefix(content, []byte(strings.TrimSpace(listHeading))))
	})
	content, _ := limit.Page.ReadFile(f.list) // without it, no file is known
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, "\r\n")
		_, name, _ := strings.Cut(line, "  ")
		f.lines[line], f.names[name] = true, true
	}
	return f
}

// lineOf ignores carriage returns before line feeds, which git adds on Windows.
func lineOf(path string, content []byte) string {
	return fmt.Sprintf("%x  %s", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))), filepath.Base(path))
}

// look reports whether the list has a file's name, and whether it has that with this content.
func (f *Folder) look(path string, content []byte) (listed, unchanged bool) {
	line := lineOf(path, content)
	f.one.Lock()
	defer f.one.Unlock()
	return f.names[filepath.Base(path)], f.lines[line]
}

// Write writes a file under a name, or under the one that [Guard.Place] gives for it, and returns the path.
// The first release kept no list. unlisted, which may be nil, tells its files by their path and content.
func (f *Folder) Write(name string, fill func(io.Writer) error, unlisted func(path string, content []byte) bool) (string, error) {
	var fresh bytes.Buffer
	usual := filepath.Join(f.dir, name)
	if err := fill(&fresh); err != nil {
		return usual, err
	}
	path := f.guard.Place(usual, func(path string) bool {
		content, err := limit.Page.ReadFile(path)
		listed, unchanged := f.look(path, content)
		return err == nil && (unchanged || bytes.Equal(content, fresh.Bytes()) || !listed && path == usual && unlisted != nil && unlisted(path, content))
	})
	return path, f.put(path, fresh.Bytes())
}

// Rewrite writes a record that must keep its name, as a sweep's table must. If the user
// has edited the one that is there, that is first copied to NAME-edited.EXT. If the list
// lacks the name, unlisted tells by its content whether the file is as gengap writes it.
func (f *Folder) Rewrite(name string, fill func(io.Writer) error, unlisted func(content []byte) bool) error {
	var fresh bytes.Buffer
	if err := fill(&fresh); err != nil {
		return err
	}
	path := filepath.Join(f.dir, name)
	suffix := filepath.Ext(name)
	content, err := limit.Page.ReadFile(path)
	if listed, unchanged := f.look(path, content); err == nil && !unchanged && (listed || !unlisted(content)) {
		aside := f.guard.Place(strings.TrimSuffix(path, suffix)+"-edited"+suffix, func(string) bool { return false })
		if err := atomicfile.Copy(aside, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return f.put(path, fresh.Bytes())
}

func (f *Folder) put(path string, content []byte) error {
	if err := f.add(lineOf(path, content)); err != nil {
		return err
	}
	return atomicfile.Copy(path, bytes.NewReader(content))
}

func (f *Folder) add(line string) error {
	f.one.Lock()
	defer f.one.Unlock()
	if f.lines[line] {
		return nil
	}
	text := line + "\n"
	if len(f.lines) == 0 {
		text = listHeading + text
	}
	file, err := os.OpenFile(f.list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, name, _ := strings.Cut(line, "  ")
	f.lines[line], f.names[name] = true, true
	_, err = file.WriteString(text)
	return cmp.Or(err, file.Close())
}
