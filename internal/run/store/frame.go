package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// ErrDamaged is matched by the error of a file that is there, and does not hold what was written.
var ErrDamaged = errors.New("it is cut short or damaged")

// The limits of one record. They are checked before it is decoded, since the decoder would
// allocate whatever length a list states, and would recurse to any depth.
const (
	maxItems = 1 << 22
	maxDepth = 500
)

// encode writes a record, followed by the CRC-32 of its bytes as a second value.
func encode(w io.Writer, record any) error {
	sum := crc32.NewIEEE()
	encoder := msgpack.NewEncoder(io.MultiWriter(w, sum))
	encoder.SetSortMapKeys(true)
	if err := encoder.Encode(record); err != nil {
		return err
	}
	return encoder.EncodeUint32(sum.Sum32())
}

// frame encodes a record in memory, and refuses one that could not be read back.
func frame(record any) ([]byte, error) {
	var buffer bytes.Buffer
	if err := encode(&buffer, record); err != nil {
		return nil, err
	}
	if _, err := framesOf(bytes.NewReader(buffer.Bytes()), int64(buffer.Len())).skim(); err != nil {
		return nil, fmt.Errorf("a record of over %d items, or %d levels, cannot be stored", maxItems, maxDepth)
	}
	return buffer.Bytes(), nil
}

// frames reads a file's records in turn, and holds no more of it than one of them.
type frames struct {
	file     io.ReaderAt
	at, size int64 // where the next begins, and where the last must end
	section  *io.SectionReader
	buffered *bufio.Reader
	decoder  *msgpack.Decoder // which reads no further than it must, as its reader is buffered
	items    int              // that the record may still have
}

func framesOf(file io.ReaderAt, size int64) *frames {
	f := &frames{file: file, size: size, buffered: bufio.NewReaderSize(nil, int(min(size, 16<<10)))}
	f.decoder = msgpack.NewDecoder(f.buffered)
	return f
}

// A validator is a record that can tell whether it makes sense.
type validator interface{ valid() bool }

// next decodes a record, once its sizes have been found within the file and its checksum right.
func (f *frames) next(record any) error {
	err := f.decode(record)
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		return ErrDamaged
	}
	return err
}

func (f *frames) decode(record any) error {
	length, err := f.skim()
	if err != nil {
		return err
	}
	stored, err := f.decoder.DecodeUint32()
	if err != nil {
		return err
	}
	whole, sum := f.taken(), crc32.NewIEEE()
	f.begin(length)
	if _, err := f.buffered.WriteTo(sum); err != nil {
		return err
	}
	if sum.Sum32() != stored {
		return ErrDamaged
	}
	f.begin(length)
	if err := f.decoder.Decode(record); err != nil {
		return err
	}
	if c, ok := record.(validator); ok && !c.valid() {
		return ErrDamaged
	}
	f.at += whole
	return nil
}

// begin goes to the start of the next record, to read up to so many bytes.
func (f *frames) begin(length int64) {
	f.section = io.NewSectionReader(f.file, f.at, length)
	f.buffered.Reset(f.section)
}

// taken returns how many bytes have been read since.
func (f *frames) taken() int64 {
	offset, _ := f.section.Seek(0, io.SeekCurrent) // it does not move
	return offset - int64(f.buffered.Buffered())
}

// skim skips the next record without allocating, and returns its length.
func (f *frames) skim() (int64, error) {
	f.begin(f.size - f.at)
	f.items = maxItems
	err := f.skip(maxDepth)
	return f.taken(), err
}

func (f *frames) skip(depth int) error {
	code, err := f.decoder.PeekCode()
	var items, length int
	switch {
	case err != nil:
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		items, err = f.decoder.DecodeArrayLen()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		items, err = f.decoder.DecodeMapLen()
		items = 2 * min(items, maxItems)
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		if length, err = f.decoder.DecodeBytesLen(); int64(length) > f.size-f.at {
			return ErrDamaged
		}
		if err == nil {
			_, err = f.buffered.Discard(length)
		}
	case msgpcode.IsExt(code):
		return ErrDamaged
	default:
		err = f.decoder.Skip()
	}
	if f.items -= items; f.items < 0 || depth == 0 {
		return ErrDamaged
	}
	for ; items > 0 && err == nil; items-- {
		err = f.skip(depth - 1)
	}
	return err
}
