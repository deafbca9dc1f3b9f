package repotest

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A graph has each package's imports within the module. The top package is called gengap.
type graph map[string][]string

// readImports reads the files of every platform, but no tests.
func readImports(t *testing.T) graph {
	imports := graph{}
	for _, name := range slices.DeleteFunc(repositoryFiles(t, ".go"), isTest) {
		from := path.Dir(name)
		if from == "." {
			from = "gengap"
		}
		for _, spec := range parse(t, token.NewFileSet(), name, parser.ImportsOnly).Imports {
			if rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				imports[from] = append(imports[from], cmp.Or(strings.TrimPrefix(rest, "/"), "gengap"))
			}
		}
	}
	return imports
}

// rows has the row of the table, from the top, in which each name stands.
type rows map[string]int

func readRows(t *testing.T) rows {
	_, section, _ := strings.Cut(read(t, "docs/architecture.md"), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	table := rows{}
	for row, line := range strings.Split(section, "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(cells[1], -1) {
				table[name[1]] = row
				if _, err := os.Stat(path.Join(root, strings.TrimSuffix(name[1], "/<family>"))); err != nil && name[1] != "gengap" {
					t.Errorf("the table names %s, which is not there", name[1])
				}
			}
		}
	}
	return table
}

// of finds a package by its own name, as one of a family, or as an example.
func (r rows) of(name string) (row int, listed bool) {
	names := []string{name, path.Dir(name) + "/<family>"}
	if strings.HasPrefix(name, "examples/") {
		names = append(names, "examples")
	}
	for _, name := range names {
		if row, listed = r[name]; listed {
			break
		}
	}
	return row, listed
}

// upward returns the imports that point up the table, also by way of packages that it leaves out.
func (g graph) upward(table rows) (faults []string) {
	for _, from := range slices.Sorted(maps.Keys(g)) {
		top, listed := table.of(from)
		seen := map[string]bool{}
		for next := slices.Clone(g[from]); listed && len(next) > 0; next = next[1:] {
			to := next[0]
			switch row, listed := table.of(to); {
			case seen[to]:
			case !listed:
				next = append(next, g[to]...)
			case row < top:
				faults = append(faults, fmt.Sprintf("%s imports %s", from, to))
			}
			seen[to] = true
		}
	}
	return faults
}

func TestImportsPointDownTheTable(t *testing.T) {
	imports, table := readImports(t), readRows(t)
	for name := range imports {
		if _, listed := table.of(name); !listed && !strings.Contains(name, "internal/") && !strings.HasPrefix(name, "bench") {
			t.Errorf("%s is public, and has no row in docs/architecture.md", name)
		}
	}
	for _, fault := range imports.upward(table) {
		t.Errorf("%s, which stands above it in docs/architecture.md", fault)
	}
}

func TestAnUpwardImportIsFound(t *testing.T) {
	table := rows{"cli": 0, "measures/<family>": 1, "data": 2, "nn": 2}
	imports := graph{"cli": {"data"}, "nn": {"data", "measures/norms"}, "data": {"unlisted"}, "unlisted": {"cli"}}
	if got, want := imports.upward(table), []string{"data imports cli", "nn imports measures/norms"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
