package slurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/atomicfile"
)

const (
	namePrefix   = "gengap-"
	recordSuffix = ".json"
	optionsFile  = "options.json"
	dueFile      = "results.due"
)

// A Folder is the absolute path of a folder with a record of each array and a log of each task.
type Folder string

// FolderOf returns the Folder of the sweep in sweepDir.
func FolderOf(sweepDir string) (Folder, error) {
	path, err := filepath.Abs(filepath.Join(sweepDir, "slurm"))
	return Folder(path), err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func logName(array, index string) string { return array + "_" + index + ".log" }

// logPattern returns the path of an array's logs for sbatch, or "" if it cannot be
// written: a backslash anywhere in a pattern turns %a off.
func (f Folder) logPattern(a Array) string {
	if strings.Contains(string(f), `\`) {
		return ""
	}
	return strings.ReplaceAll(string(f), "%", "%%") + "/" + logName(a.Name, "%a")
}

func (f Folder) write(name string, record any) error {
	return atomicfile.Write(f.path(name), func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}

func (f Folder) read(name string, record any) error {
	content, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, record); err != nil {
		return fault.Inputf("%s is damaged, and can be removed: %w", f.path(name), err)
	}
	return nil
}

func (f Folder) record(a Array) error { return f.write(a.Name+recordSuffix, a) }

// names returns the names of the arrays, oldest first.
func (f Folder) names() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok && strings.HasPrefix(name, namePrefix) {
			names = append(names, name)
		}
	}
	return names, err
}

func (f Folder) array(name string) (a Array, err error) {
	err = f.read(name+recordSuffix, &a)
	return a, err
}

// Logs returns, for each run that a task has begun, the path of the latest such task's log.
func (f Folder) Logs() (map[string]string, error) {
	names, err := f.names()
	if err != nil {
		return nil, err
	}
	logs := map[string]string{}
	for _, name := range names {
		a, err := f.array(name)
		if err != nil {
			return nil, err
		}
		for index, runs := range a.Tasks {
			path := f.path(logName(name, strconv.Itoa(index)))
			if _, err := os.Stat(path); err != nil {
				continue
			}
			for _, run := range runs {
				logs[run] = path
			}
		}
	}
	return logs, nil
}

// LastWords returns the line of a log that best says why its task ended: the first line of a Go crash, or else the
// last line. It returns "" if the log cannot be read.
func LastWords(log string) (last string) {
	content, _ := os.ReadFile(log)
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:") {
			return strings.TrimSpace(line)
		}
		last = cmp.Or(strings.TrimSpace(line), last)
	}
	return last
}

// Remember keeps the options of a submission for the next.
func (f Folder) Remember(o Options) error { return f.write(optionsFile, o) }

// Options returns those last remembered, if any. It refuses a folder in which
// a file of the user's has a name that a submission or its tasks would write.
func (f Folder) Options() (o Options, err error) {
	foreign := func(name string) error {
		return fault.Inputf("%s is not as gengap wrote it, and a submission would overwrite it; move it, or choose another folder", f.path(name))
	}
	if due, err := os.Lstat(f.path(dueFile)); err == nil && due.Size() > 0 {
		return o, foreign(dueFile)
	}
	content, err := os.ReadFile(f.path(optionsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	// Remember writes every field, and no other.
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&o) != nil || json.Unmarshal(content, &fields) != nil || fields["RunsPerTask"] == nil {
		return Options{}, foreign(optionsFile)
	}
	return o, nil
}
