package atomicfile

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
)

// A file that is being written is named STEM.gengap-XXXXXXXX.partial. The first release left out the
// word gengap. A name of that form could be a user's, so it counts only if its stem is known to be ours.
var partialName = regexp.MustCompile(`^(.*)\.(gengap-)?[A-Z2-7]{8}\.partial$`)

// stemOf leaves room for a partial file's suffix.
func stemOf(path string) string { return fmt.Sprintf("%.50s", filepath.Base(path)) }

// ClearPartials removes the half-written files that a kill has left in a folder, and none that is still being
// written. ours, which may be nil, reports whether gengap writes a file of some name there.
func ClearPartials(dir string, ours func(stem string) bool) {
	files, _ := os.ReadDir(filepath.Clean(dir))
	for _, file := range files {
		parts := partialName.FindStringSubmatch(file.Name())
		if parts != nil && file.Type().IsRegular() && (parts[2] != "" || ours != nil && ours(parts[1])) {
			removeIfAbandoned(filepath.Join(dir, file.Name()))
		}
	}
}

// RemovePartials is ClearPartials for the folder of some paths that are about to be written.
func RemovePartials(paths ...string) {
	if len(paths) > 0 {
		ClearPartials(filepath.Dir(paths[0]), func(stem string) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return stemOf(path) == stem })
		})
	}
}

// cleared holds the folders that this process has written to. Listing a folder
// once is enough, and before each of thousands of files would be slow.
var cleared sync.Map

// createPartial makes a new file beside path, and marks it as in use until it is closed.
func createPartial(path string) (name string, file *os.File, err error) {
	dir, _ := filepath.Split(path)
	if _, done := cleared.LoadOrStore(dir, nil); !done {
		RemovePartials(path)
	}
	for {
		name = dir + fmt.Sprintf("%s.gengap-%.8s.partial", stemOf(path), rand.Text())
		if file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil || hold(file) {
			return name, file, err
		}
		_ = file.Close() // another process took it for abandoned, in the moment before it was held
	}
}
