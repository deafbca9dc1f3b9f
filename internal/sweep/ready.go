package sweep

import (
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/filename"
	"github.com/gengap/gengap/internal/settings"
)

//go:embed ready/*.toml
var ready embed.FS

// ReadyNames lists the sweeps that are built in.
func ReadyNames() (names []string) {
	files, _ := ready.ReadDir("ready") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	slices.Sort(names)
	return names
}

// Ready returns the file of a sweep that is built in.
func Ready(name string) (string, error) {
	text, err := ready.ReadFile("ready/" + name + ".toml")
	if err != nil {
		return "", settings.Unknown("ready sweep", name, ReadyNames())
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// ReadySummary returns its first line.
func ReadySummary(name string) string {
	text, _ := Ready(name)
	line, _, _ := strings.Cut(text, "\n")
	return strings.Trim(line, "#. ")
}

// ReadFile is settings.ReadSweep, but takes the name of a ready sweep where there is no such file.
func ReadFile(source string, overrides settings.Values) (*settings.Sweep, error) {
	info, missing := os.Stat(source)
	text, unknown := Ready(source)
	switch {
	case missing == nil && !info.IsDir():
	case unknown == nil:
		return settings.ParseSweep(source, []byte(text), overrides)
	case missing == nil:
		return nil, fault.Inputf("%s is a folder that holds no sweep; give a sweep's file, and the folder with --out", source)
	case !strings.ContainsAny(source, `./\`):
		return nil, fault.Inputf("there is no file %s, and no ready sweep of that name%s; 'gengap sweep' lists them", source, fault.Suggest(source, ReadyNames()))
	}
	return settings.ReadSweep(source, overrides)
}

// DefaultFolder names a sweep's folder after its file, so that the same call carries it on.
func DefaultFolder(source string) string {
	return filepath.Join("sweeps", filename.Legal(strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))))
}
