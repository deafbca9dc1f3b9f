package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/files/atomicfile"
	"github.com/gengap/gengap/internal/files/protect"
	"github.com/gengap/gengap/internal/settings"
)

// A sweep's results are never lost to a later one that lacks some of its runs. Without a folder of
// the user's choice the later sweep takes another; in the same folder the former's files are copied under a number.

const pageFile = "report.html"

// earlierFiles are those that say what a sweep was and found.
var earlierFiles = []string{resultsFile, pageFile, manifestFile}

// PrepareBeside is Prepare for the first of the folders f, f-2, f-3, … in which no earlier run would lose its row.
func PrepareBeside(ctx context.Context, s *settings.Sweep, f Folder, program Program) (*Plan, error) {
	var taken []Folder
	for n, next := 2, f; ; n++ {
		p, err := Prepare(ctx, s, next, program, taken...)
		if err != nil || p.leftOut() == 0 {
			if err == nil && next != f {
				p.note(fmt.Sprintf("%s holds a sweep with other runs, so this one is in %s.", f, next))
			}
			return p, err
		}
		taken = append(taken, next)
		next = Folder(fmt.Sprintf("%s-%d", f, n))
	}
}

// leftOut counts the runs that the folder's former sweep began, and that the plan lacks.
func (p *Plan) leftOut() int {
	former, _ := p.Folder.manifest() // there may be none
	return len(slices.DeleteFunc(former.Runs, func(e entry) bool { return p.has(e) || !exists(string(p.Folder.Run(e.ID))) }))
}

// numbered turns results.csv into results-N.csv.
func numbered(name string, n int) string {
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, filepath.Ext(name)), n, filepath.Ext(name))
}

// nextEarlier returns the first number that none of the earlier files has.
func (f Folder) nextEarlier() (n int) {
	for n = 1; slices.ContainsFunc(earlierFiles, func(name string) bool { return exists(f.Path(numbered(name, n))) }); n++ {
	}
	return n
}

// keepEarlier brings the former sweep's table up to date, and copies it under a number, with its page and its list of runs.
func (f Folder) keepEarlier() error {
	if _, err := f.Collect(context.Background()); err != nil {
		return err
	}
	n := f.nextEarlier()
	for _, name := range earlierFiles {
		path := f.Path(name)
		if name == pageFile { // it has another name if a file of the user's has this one
			path = new(protect.Guard).PlacePage(path)
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := atomicfile.Copy(f.Path(numbered(name, n)), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
