// Package version says which gengap a program holds, from what Go recorded when it was built.
package version

import (
	"cmp"
	"regexp"
	"runtime/debug"
)

const module = "github.com/gengap/gengap"

// A Source names the code that was built.
type Source struct {
	// Version is a tag, or Go's pseudo-version of a commit, with +dirty if files had
	// been changed. It is (devel) if Go recorded none.
	Version string `json:"version"`
	// Commit is empty if Go recorded none, as for a tag that it fetched as a module.
	Commit string `json:"commit"`
}

// Current returns the source of gengap in the running program, whether that is the command or a user's own.
func Current() Source {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return Of(info)
}

// Of returns the source of gengap in any program.
func Of(info *debug.BuildInfo) Source {
	if info.Main.Path == module {
		source := ofModule(&info.Main)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				source.Commit = setting.Value
			}
		}
		return source
	}
	for _, m := range info.Deps {
		if m.Path == module {
			return ofModule(cmp.Or(m.Replace, m))
		}
	}
	return Source{Version: "(unknown)"}
}

// A pseudo-version ends in a time and the start of a commit's hash.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})(\+dirty)?$`)

func ofModule(m *debug.Module) Source {
	source := Source{Version: cmp.Or(m.Version, "(devel)")}
	if match := pseudoVersion.FindStringSubmatch(m.Version); match != nil {
		source.Commit = match[1]
	}
	return source
}
