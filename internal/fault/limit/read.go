package limit

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// ReadFile is [os.ReadFile] for a file, a pipe or a device whose bytes must be within the limit.
func (l Limit) ReadFile(path string) (content []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if info, err := file.Stat(); err == nil && info.Size() > l.Most {
		return nil, l.CheckSize(path, float64(info.Size()))
	}
	content, err = io.ReadAll(io.LimitReader(file, l.Most+1))
	if int64(len(content)) > l.Most {
		return nil, l.Passed(path)
	}
	return content, err
}

// JSON refuses text that has too many values, since decoding takes memory for each, however short it is.
// Commas count the values from above, and a list or an object counts as four. The decoder limits the depth.
func JSON(subject string, text []byte) error {
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	return jsonValues.Check(subject, count(",")+4*(count("[")+count("{")))
}
