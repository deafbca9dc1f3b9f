package settings

import (
	"embed"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// ReadyFiles are TOML files that are built in. Each begins with a comment that sums it up.
type ReadyFiles struct {
	Files embed.FS // within a folder named ready
	What  string   // one of them is, for messages
}

//go:embed ready/*.toml
var readyRuns embed.FS

// Ready holds the ready settings of single runs.
var Ready = ReadyFiles{readyRuns, "ready settings"}

// Names lists the files, without their ending.
func (r ReadyFiles) Names() (names []string) {
	files, _ := r.Files.ReadDir("ready") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	slices.Sort(names)
	return names
}

// Text returns a file.
func (r ReadyFiles) Text(name string) (string, error) {
	text, err := r.Files.ReadFile("ready/" + name + ".toml")
	if err != nil {
		return "", fault.Inputf("%w", Unknown(r.What, name, r.Names()))
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// Summary returns a file's first line.
func (r ReadyFiles) Summary(name string) string {
	text, _ := r.Text(name)
	line, _, _ := strings.Cut(text, "\n")
	return strings.Trim(line, "#. ")
}

// ReadConfig is ReadFile, but takes the name of ready settings where there is no such file.
func ReadConfig(source string) (Values, error) {
	info, missing := os.Stat(source)
	text, unknown := Ready.Text(source)
	switch {
	case missing == nil && !info.IsDir():
	case unknown == nil:
		return ParseFile(source, []byte(text))
	case missing != nil && !strings.ContainsAny(source, `./\`):
		return nil, fault.Inputf("cannot read the settings: there is no file %s, and %w", source, unknown)
	}
	return ReadFile(source)
}

// An idleError says that a flag can have no effect beside the others.
type idleError struct {
	error
	flag string
}

func (e idleError) Unwrap() error { return e.error }

// Override returns base with other values in place of its own. A key of base that they leave without
// effect, as another optimiser does its momentum, is dropped, and a note says so.
func Override(base, overrides Values, extras Extras) (values Values, notes []string) {
	values = Values{}
	maps.Copy(values, base)
	maps.Copy(values, overrides)
	if _, err := Parse(base, extras); err != nil { // its own mistakes are not excused
		return values, nil
	}
	for {
		_, err := Parse(values, extras)
		idle, ok := errors.AsType[idleError](err)
		if _, overridden := overrides[idle.flag]; !ok || overridden {
			return values, notes
		}
		delete(values, idle.flag)
		notes = append(notes, idle.Error()+"; it is left out.")
	}
}
