package locate

import (
	"strings"

	"github.com/gengap/gengap/data"
)

// pathsIn returns the parts of a recipe that name a file or a folder. Load has made them absolute.
func pathsIn(r *data.Recipe) (paths []*string) {
	for _, source := range []*string{&r.Source, &r.Options.TestData} {
		if strings.ContainsAny(*source, `/\`) {
			paths = append(paths, source)
		}
	}
	return paths
}

// OfData marks the files of a recipe.
func OfData(r data.Recipe) Marks {
	marks := Marks{}
	for _, path := range pathsIn(&r) {
		marks[*path] = MarkOf(*path)
	}
	return marks
}

// Locate is Find for each file of the recipe that a folder stores. It also returns the paths that are new.
func (m Marks) Locate(r data.Recipe, dir string) (_ data.Recipe, moved []string) {
	for _, path := range pathsIn(&r) {
		if _, stored := m[*path]; !stored {
			continue
		}
		if found := Find(*path, m[*path], dir); found != *path {
			*path, moved = found, append(moved, found)
		}
	}
	return r, moved
}
