package store

import (
	"os"
	"path/filepath"
	"strings"
)

// FreeSpace returns the room on the disk that holds the folder, or will. What
// a run would write over counts as free.
func (f Folder) FreeSpace() (bytes int64, known bool) {
	for dir := filepath.Clean(string(f)); ; dir = filepath.Dir(dir) {
		if bytes, known = freeSpace(dir); known || dir == filepath.Dir(dir) {
			return bytes + f.reclaimable(), known
		}
	}
}

func (f Folder) reclaimable() (bytes int64) {
	files, _ := os.ReadDir(string(f)) // a folder that is not there holds nothing
	for _, file := range files {
		if info, err := file.Info(); err == nil && (scratchName.MatchString(file.Name()) || strings.HasSuffix(file.Name(), ".partial") || file.Name() == weightsFile) {
			bytes += info.Size()
		}
	}
	return bytes
}
