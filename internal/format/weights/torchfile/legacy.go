package torchfile

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/nlpodyssey/gopickle/types"
)

// isLegacy reports whether a file starts with the older format's magic number, pickled in binary or as text.
func isLegacy(start []byte) bool {
	return bytes.HasPrefix(start, []byte("L119547037146038801333356L")) ||
		bytes.HasPrefix(start, []byte{0x80}) && bytes.Contains(start, []byte("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"))
}

// openLegacy reads the older format. It has five pickles: the magic number, a version, facts of the machine,
// the saved value, and a list of keys. Each key's storage follows, as a count of elements and then their bytes.
func openLegacy(file io.ReaderAt, size int64) (c container, err error) {
	stream := newStream(io.NewSectionReader(file, 0, size))
	var pickles [5]pickled
	for i := range pickles {
		if pickles[i], err = stream.unpickle(); err != nil {
			return c, err
		}
	}
	c.pickled = pickles[3]
	keys, ok := pickles[4].value.(*types.List)
	if !ok {
		return c, damaged("it has no list of storages")
	}
	widths := map[string]int64{}
	for _, id := range c.storages {
		if s, ok := storageOf(id); ok {
			widths[s.key] = s.width
		}
	}
	records, at := map[string]record{}, stream.offset()
	for _, item := range *keys {
		key, _ := item.(string)
		var count int64
		if _, twice := records[key]; twice || widths[key] == 0 {
			return c, damaged("its storage %.80q is of no known type, or is listed twice", key)
		}
		err := binary.Read(io.NewSectionReader(file, at, 8), binary.LittleEndian, &count)
		if at += 8; err != nil || count < 0 || count > (size-at)/widths[key] {
			return c, damaged("it ends within its tensors")
		}
		section := io.NewSectionReader(file, at, count*widths[key])
		records[key] = record{section.Size(), func(into []byte) error {
			_, err := io.ReadFull(section, into)
			return err
		}}
		at += section.Size()
	}
	c.locate = func(key string) (record, error) {
		r, ok := records[key]
		if !ok {
			return r, damaged("it lacks the storage %.80q", key)
		}
		return r, nil
	}
	return c, nil
}
