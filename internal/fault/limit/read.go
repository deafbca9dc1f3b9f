package limit

import (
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
	if content, err = io.ReadAll(io.LimitReader(file, l.Most+1)); int64(len(content)) > l.Most {
		return nil, l.Passed(path)
	}
	return content, err
}

// JSON refuses text that is nested too deeply or has too many values, before it is decoded to
// many times its size. A list or an object counts as four. It stops at the end of the first
// value, and leaves other faults to the decoder.
func JSON(subject string, text []byte, values Limit) error {
	depth, count, quoted := 0, int64(0), false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ',':
			count++
		case c == '[' || c == '{':
			depth, count = depth+1, count+4
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return nil
			}
		}
		if int64(depth) > Nesting.Most {
			return Nesting.Passed(subject)
		}
		if count > values.Most {
			return values.Passed(subject)
		}
	}
	return nil
}
