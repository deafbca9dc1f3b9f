package sweep

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/atomicfile"
	"github.com/gengap/gengap/internal/files/protect"
)

// Protect tells a guard the files that the sweep's settings name, if the folder holds a sweep.
func (f Folder) Protect(g *protect.Guard) {
	m, _ := f.manifest() // there may be none
	g.AddMarked("one of the sweep's inputs", m.Files, m.Base)
}

// CheckInputs refuses a plan whose runs read the very table that it would write anew.
func (p *Plan) CheckInputs() error {
	var g protect.Guard
	for path := range p.manifest.Files {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.manifest.Base, path)
		}
		g.Add("an input", path)
	}
	if g.Input(p.Folder.Results()) != "" {
		return fault.Inputf("the sweep reads %s, and would write its own results over it; choose another folder", p.Folder.Results())
	}
	return nil
}

// hasState reports whether a sweep has ever begun in the folder, whatever its list of runs now holds.
func (f Folder) hasState() bool {
	files, _ := os.ReadDir(f.Path(stateDir))
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		return file.Name() == "sweep.lock" || idPattern.MatchString(strings.TrimSuffix(file.Name(), ".json"))
	})
}

// writeResults replaces results.csv, and keeps a copy of one that the user has edited.
func (f Folder) writeResults(fill func(io.Writer) error) error {
	atomicfile.RemovePartials(f.Results(), manifestFile)
	return new(protect.Guard).Folder(string(f)).Rewrite(resultsFile, fill, hasResultsHeading)
}

// hasResultsHeading tells a table of the first release, which kept no checksums, by its first and last columns.
func hasResultsHeading(table []byte) bool {
	heading, _, _ := bytes.Cut(table, []byte("\n"))
	return bytes.HasPrefix(heading, []byte("run,")) && bytes.HasSuffix(heading, []byte(",undefined,seconds"))
}
