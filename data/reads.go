package data

import (
	"os"
	"path/filepath"
)

// ReadsArray reports whether loading a source may read the array at some other path: one named as inputs or
// targets are, that lies in the source's folder, or beside the source's own array as y_train.npy does beside x_train.npy.
func ReadsArray(source, path string) bool {
	source, err := resolved(source)
	path, err2 := resolved(path)
	array := member{path: filepath.ToSlash(path)}
	slot, group := array.place()
	if err != nil || err2 != nil || !array.namesArray() || slot.purpose == noPurpose {
		return false
	}
	if isFolder(source) {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if sameFile(dir, source) {
				return true
			}
		}
		return false
	}
	own := member{path: filepath.ToSlash(source)}
	_, ownGroup := own.place()
	return own.namesArray() && ownGroup.stem == group.stem && sameFile(filepath.Dir(source), filepath.Dir(path))
}

// resolved returns an absolute path whose folders are no links. The file itself may be one.
func resolved(path string) (string, error) {
	dir, name := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir + ".")
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, name))
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}
