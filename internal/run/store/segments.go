package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// Segments visits the log's segments, up to the first that is not whole, and returns their size
// in bytes. A limit that is not negative reads only that many bytes.
func (f Folder) Segments(limit int64, visit func(Segment)) (size int64, err error) {
	upgrade := f.segmentUpgrader()
	var unread error // of the header, which is no end of the log
	err = f.open([]string{logFile}, func(records *frames) error {
		if limit >= 0 {
			records.size = min(records.size, limit)
		}
		for s := (Segment{}); ; s = (Segment{}) {
			if err := records.next(&s); err != nil {
				return err
			}
			if unread = upgrade(&s); unread != nil {
				return nil
			}
			visit(s)
			size = records.at
		}
	})
	if errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) { // its end, or a write that a kill cut short
		err = nil
	}
	return size, cmp.Or(err, unread)
}

// LogSize returns the size of the log's file, with any part that cannot be read.
func (f Folder) LogSize() int64 {
	info, err := os.Stat(f.Path(logFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Append cuts the log to a size, adds a segment, and returns the new size.
func (f Folder) Append(size int64, s Segment) (int64, error) {
	s.Format = Format
	content, err := frame(s)
	if err != nil {
		return size, err
	}
	var file *os.File
	if err := atomicfile.Retry(func() (err error) {
		file, err = os.OpenFile(f.Path(logFile), os.O_WRONLY|os.O_CREATE, 0o666)
		return err
	}); err != nil {
		return size, err
	}
	if err = file.Truncate(size); err == nil {
		_, err = file.WriteAt(content, size)
	}
	if err = cmp.Or(err, atomicfile.Sync(file)); err != nil {
		_ = file.Truncate(size) // half a segment would be taken for damage
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return size, err
	}
	if size == 0 {
		atomicfile.SyncName(file.Name())
	}
	return size + int64(len(content)), nil
}
