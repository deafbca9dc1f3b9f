package store

import (
	"errors"
	"io/fs"
)

const seenFile = "seen.msgpack"

// WriteSeen keeps the record of the rows that the run's weights had been trained on before it began.
// The weights' own file has that too, but may be gone by the time that the run is exported.
func (f Folder) WriteSeen(record string) error { return f.write(record, seenFile) }

// Seen returns that record, which is empty if the run has none.
func (f Folder) Seen() (record string, err error) {
	if err := f.read(&record, seenFile); !errors.Is(err, fs.ErrNotExist) {
		return record, err
	}
	return "", nil
}
