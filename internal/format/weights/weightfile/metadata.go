package weightfile

import (
	"os"

	"github.com/gengap/gengap/internal/format/weights/tensorfile"
)

// Metadata returns the texts in a file's header. A file that cannot be read has none, and Open says why.
func Metadata(path string) map[string]string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = source.Close() }() // it is only read
	file, err := tensorfile.Open(source)
	if err != nil {
		return nil
	}
	return file.Texts
}
