// Package locate finds a file again after it, or the folder that names it, has moved.
package locate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The bounds of a search.
const (
	levelsUp     = 4      // from a sweep's run to the folder beside "sweeps"
	namesKept    = 4      // of the stored path's end
	mostListed   = 20_000 // entries of folders
	mostInFolder = 2_000
	mostHashed   = 64 // files of the right size
)

// A Mark tells a file by its content. That of a folder or a pipe is zero.
type Mark struct {
	Size   int64  `msgpack:"size" json:"size"`
	SHA256 string `msgpack:"sha256" json:"sha256"`
}

// Marks are those of some files, by the paths that settings have for them.
type Marks map[string]Mark

// MarkOf is zero also for a file that cannot be read.
func MarkOf(path string) Mark {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Mark{}
	}
	file, err := os.Open(path)
	if err != nil {
		return Mark{}
	}
	defer func() { _ = file.Close() }() // it is only read
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	if err != nil {
		return Mark{}
	}
	return Mark{size, fmt.Sprintf("%x", digest.Sum(nil))}
}

// Find returns the first file with the mark, under any name: at the stored path, or around the folder
// dir, the working folder or $GENGAP_DATA. Failing that, it returns whatever is at the stored path, or
// else the nearest namesake, or else the stored path. So the caller must check what it loads.
func Find(stored string, mark Mark, dir string) string {
	roots, namesake := rootsFor(dir), ""
	hashed := map[string]bool{}
	hasMark := func(path string) bool {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() != mark.Size || hashed[path] || len(hashed) == mostHashed {
			return false
		}
		hashed[path] = true
		return MarkOf(path) == mark
	}
	for _, path := range append([]string{stored}, namesakes(stored, roots)...) {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if mark == (Mark{}) || hasMark(path) {
			return path
		}
		if namesake == "" {
			namesake = path
		}
	}
	if mark != (Mark{}) {
		for path := range filesAround(roots) {
			if hasMark(path) {
				return path
			}
			if namesake == "" && strings.HasSuffix(strings.ReplaceAll(stored, `\`, "/"), "/"+filepath.Base(path)) {
				namesake = path
			}
		}
	}
	return cmp.Or(namesake, stored)
}

// rootsFor returns the folders to look in, nearest first.
func rootsFor(dir string) (roots []string) {
	var places []string
	for up := range levelsUp + 1 {
		places = append(places, filepath.Join(dir, strings.Repeat("../", up)))
	}
	for _, place := range slices.Insert(places, 2, ".", os.Getenv("GENGAP_DATA")) {
		if root, err := filepath.Abs(place); err == nil && place != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// namesakes joins each root to each end of a path, which may be another system's. Longer ends come first.
func namesakes(stored string, roots []string) (paths []string) {
	names := strings.FieldsFunc(stored, func(r rune) bool { return r == '/' || r == '\\' })
	for from := max(0, len(names)-namesKept); from < len(names); from++ {
		for _, root := range roots {
			end := filepath.Join(names[from:]...)
			paths = append(paths, filepath.Join(root, end), filepath.Join(root, "data", end))
		}
	}
	return paths
}

// filesAround gives the files in the roots, and then those one folder further down. It enters no link and no hidden folder.
func filesAround(roots []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		folders, listed := slices.Clone(roots), 0
		for i := 0; i < len(folders) && listed < mostListed; i++ {
			entries := someEntries(folders[i])
			listed += len(entries)
			for _, entry := range entries {
				switch path := filepath.Join(folders[i], entry.Name()); {
				case !entry.IsDir() && !yield(path):
					return
				case entry.IsDir() && i < len(roots) && entry.Name()[0] != '.' && !slices.Contains(roots, path):
					folders = append(folders, path)
				}
			}
		}
	}
}

func someEntries(path string) []os.DirEntry {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	entries, _ := dir.ReadDir(mostInFolder) // what cannot be listed is not searched
	_ = dir.Close()
	return entries
}
