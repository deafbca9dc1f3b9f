package locate

import (
	"context"
	"errors"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/table"
	"github.com/gengap/gengap/internal/format/text"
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

// Locate calls Find for each marked file of a recipe. It returns the recipe with the paths that were found, and those of them that are new.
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

// Reload loads the data of a stored run with load. A table that is not UTF-8, and for which the run
// names no encoding, is read as [table.StoredEncoding] says. The caller must check the data's hash.
func Reload(ctx context.Context, load func(context.Context, string, data.Options) (*data.Set, error), r data.Recipe) (*data.Set, error) {
	set, err := load(ctx, r.Source, r.Options)
	if errors.Is(err, text.ErrEncoding) && r.Options.Table.Encoding == "" {
		r.Options.Table.Encoding = table.StoredEncoding
		return load(ctx, r.Source, r.Options)
	}
	return set, err
}
