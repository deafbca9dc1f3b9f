package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// SetAsideLog copies whatever the log has beyond a size to a file of its own, before Append cuts it off.
func (f Folder) SetAsideLog(size int64) error {
	if f.LogSize() <= size {
		return nil
	}
	return f.setAside(logFile, size, fmt.Sprint("log-from-byte-", size))
}

// SetAsideEnd copies the run's end, if it has one, before Rewind removes it.
func (f Folder) SetAsideEnd() error { return f.setAside(endFile, 0, "end") }

// setAside takes a name that no earlier copy has.
func (f Folder) setAside(name string, from int64, stem string) error {
	file, err := os.Open(f.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it is only read
	path := f.Path(stem + ".damaged")
	for n := 2; exists(path); n++ {
		path = f.Path(fmt.Sprintf("%s-%d.damaged", stem, n))
	}
	return atomicfile.Copy(path, io.NewSectionReader(file, from, math.MaxInt64-from))
}
