package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/atomicfile"
	"github.com/gengap/gengap/internal/files/protect"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/internal/settings"
)

// Formats returns those of figures, the default first.
func Formats() []string { return []string{"svg", "png", "pdf"} }

// Files says which figures and tables are written, and how.
type Files struct {
	Dir     string
	Formats []string // by default the first of Formats
	Only    []string // patterns of names, in which * stands for any text; by default all

	Guard protect.Guard // with the inputs, which stay whatever they are named
	// Note, if set, is told of each file that took another name, since a file of the user's has its own.
	Note func(notes ...string)
}

// Check finds the mistakes that need no report to be seen.
func (f Files) Check() error {
	for _, format := range f.Formats {
		if !slices.Contains(Formats(), format) {
			return settings.Unknown("format", format, Formats())
		}
	}
	for _, pattern := range f.Only {
		if _, err := path.Match(pattern, ""); err != nil {
			return fault.Inputf("%q is not a name, or a pattern such as 'scatter-*'", pattern)
		}
	}
	return nil
}

// An output is a figure or a table, with the writer of each of its files, by suffix.
type output struct {
	name    string
	writers map[string]func(io.Writer) error
}

// outputs returns all the figures and tables that have a name, and makes those names unique even where case is ignored.
func (r *Report) outputs(formats []string) (all []output) {
	addFigure := func(f figure.Figure) {
		writers := map[string]func(io.Writer) error{"svg": f.WriteSVG, "png": f.WritePNG, "pdf": f.WritePDF}
		a := output{f.Name, map[string]func(io.Writer) error{"csv": f.WriteCSV}}
		for _, format := range formats {
			a.writers[format] = writers[format]
		}
		all = append(all, a)
	}
	addTable := func(t figure.Table) {
		all = append(all, output{t.Name, map[string]func(io.Writer) error{"md": t.WriteMarkdown, "tex": t.WriteLaTeX, "csv": t.WriteCSV}})
	}
	r.walk(func(b block, _ bool) {
		if b.Chart != nil {
			addFigure(b.Chart.Figure)
		} else if b.Table != nil {
			addTable(b.Table.Table)
		}
	})
	if r.moreTables != nil {
		for _, t := range r.moreTables() {
			addTable(t)
		}
	}
	if r.moreFigures != nil {
		for _, f := range r.moreFigures() {
			addFigure(f)
		}
	}
	all = slices.DeleteFunc(all, func(a output) bool { return a.name == "" })
	taken := stems{}
	for i, a := range all {
		if taken[strings.ToLower(a.name)] {
			all[i].name = taken.of(a.name)
		}
		taken[strings.ToLower(a.name)] = true
	}
	return all
}

// WriteFiles writes each figure with its data as CSV, and each table as Markdown, LaTeX and CSV. It returns their paths.
func (r *Report) WriteFiles(ctx context.Context, f Files) ([]string, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	if len(f.Formats) == 0 {
		f.Formats = Formats()[:1]
	}
	all := r.outputs(f.Formats)
	wanted, err := only(slices.Clone(all), f.Only)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return nil, fault.Inputf("cannot make the folder for the figures: %w", err)
	}
	atomicfile.ClearPartials(f.Dir, func(stem string) bool {
		return slices.ContainsFunc(all, func(a output) bool { return strings.HasPrefix(stem, fmt.Sprintf("%.50s", a.name+".")) })
	})
	folder := f.Guard.Folder(f.Dir)
	var done atomic.Int64
	paths := make([][]string, len(wanted))
	notes := make([][]string, len(wanted))
	failures := make([]error, len(wanted))
	err = parallel.For(ctx, runtime.GOMAXPROCS(0), len(wanted), func(_, i int) {
		paths[i], notes[i], failures[i] = wanted[i].write(folder, f.Dir)
		progress.Report(ctx, int(done.Add(1)), len(wanted))
	})
	if f.Note != nil {
		f.Note(slices.Concat(notes...)...)
	}
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		err = errors.Join(err, failures[i])
	}
	return slices.Sorted(slices.Values(slices.Concat(paths...))), err
}

func (a output) write(folder *protect.Folder, dir string) (paths, notes []string, err error) {
	// The first release's files vouch for each other, so all are judged before any is replaced.
	unlisted := map[string]bool{}
	firstColumn := sync.OnceValue(func() []byte {
		var table bytes.Buffer
		_ = a.writers["csv"](&table) // writing the file reports it
		return table.Bytes()[:bytes.IndexAny(table.Bytes(), ",\n")+1]
	})
	for suffix := range a.writers {
		usual := filepath.Join(dir, a.name+"."+suffix)
		if _, err := os.Stat(usual); err == nil {
			unlisted[usual] = isUnlistedFile(usual, firstColumn())
		}
	}
	for _, suffix := range slices.Sorted(maps.Keys(a.writers)) {
		name := a.name + "." + suffix
		path, err := folder.Write(name, a.writers[suffix], func(path string, _ []byte) bool { return unlisted[path] })
		if err != nil {
			return paths, notes, fmt.Errorf("cannot write %s: %w", path, err)
		}
		paths = append(paths, path)
		notes = append(notes, protect.Note(filepath.Join(dir, name), path)...)
	}
	return paths, notes, nil
}

// only returns the outputs whose names fit one of the patterns, or all if there are none. A pattern that fits nothing is an error.
func only(all []output, patterns []string) ([]output, error) {
	names := mapped(all, func(a output) string { return a.name })
	fitting := map[string]bool{}
	for _, pattern := range patterns {
		found := false
		for _, name := range names {
			if fits, _ := path.Match(pattern, name); fits { // Check has seen the pattern
				fitting[name], found = true, true
			}
		}
		if !found {
			return nil, fault.Inputf("no figure or table is named %q%s", pattern, fault.Suggest(pattern, names))
		}
	}
	return slices.DeleteFunc(all, func(a output) bool { return len(patterns) > 0 && !fitting[a.name] }), nil
}
