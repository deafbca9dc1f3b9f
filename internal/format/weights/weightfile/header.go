package weightfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/fault/limit"
)

const (
	lengthBytes = 8
	maxHeader   = 100_000_000 // as the format has it
)

// ErrFormat says that a file does not even start as one of tensors does.
var ErrFormat = errors.New("it is not a safetensors file")

// Damaged returns the error for a file that starts well.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("it is damaged or cut short: "+format, args...)
}

// A Header is the start of a .safetensors file. It is read first, so that the file can be refused by it.
// Memory grows with the bytes that come, whatever the header claims.
type Header struct {
	Bytes []byte // as it is stored, with its length
	Texts map[string]string
	Data  []byte // the rest of the file, once Tensors has read it

	r       io.Reader
	entries map[string]*safetensors.TensorInfo
}

// A Tensor is an array as the file has it.
type Tensor struct {
	Shape []int
	Type  safetensors.DType
	Data  []byte
	Place int // in the file's state_dict, from 1; or 0 if the file keeps no order
}

// ReadHeader reads up to the first tensor.
func ReadHeader(r io.Reader) (*Header, error) {
	var header bytes.Buffer
	if _, err := io.CopyN(&header, r, lengthBytes+1); errors.Is(err, io.EOF) {
		return nil, ErrFormat
	} else if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(header.Bytes())
	if length < 2 || length > maxHeader || header.Bytes()[lengthBytes] != '{' {
		return nil, ErrFormat
	}
	if _, err := io.CopyN(&header, r, int64(length)-1); errors.Is(err, io.EOF) {
		return nil, Damaged("it ends within its header")
	} else if err != nil {
		return nil, err
	}
	text := header.Bytes()[lengthBytes:]
	if err := limit.JSON("its header", text); err != nil {
		return nil, err
	}
	var parsed safetensors.Metadata
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, cmp.Or(unreadType(text), Damaged("its header: %.200v", err))
	}
	return &Header{Bytes: header.Bytes(), Texts: parsed.Metadata(), r: r, entries: parsed.Tensors()}, nil
}

// unreadTypes are the format's types of numbers that are not read, by how their names start.
var unreadTypes = map[string]string{"F8_": "float8", "F6_": "float6", "F4": "float4", "C64": "complex64"}

// unreadType returns an error that names the first tensor of such a type in a header, or nil if there is none.
func unreadType(header []byte) error {
	var entries map[string]struct{ DType string }
	_ = json.Unmarshal(header, &entries) // a header that is no JSON names no type
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		for prefix, usual := range unreadTypes {
			if stored := entries[name].DType; strings.HasPrefix(stored, prefix) {
				return fmt.Errorf("its tensor %.80q holds %s numbers (%.20s), which are not read; save the weights as float32, float16 or bfloat16", name, usual, stored)
			}
		}
	}
	return nil
}

// Tensors reads the rest of the file.
func (h *Header) Tensors() (File, error) {
	size, err := h.promised()
	if err != nil {
		return nil, err
	}
	if held, known := h.held(); known && held != size {
		return nil, wrongSize(size, held)
	}
	if h.Data, err = io.ReadAll(io.LimitReader(h.r, size+1)); err != nil {
		return nil, err
	}
	if int64(len(h.Data)) != size {
		return nil, wrongSize(size, int64(len(h.Data)))
	}
	tensors := File{}
	for name, e := range h.entries {
		t := Tensor{Type: e.DType, Data: h.Data[e.DataOffsets[0]:e.DataOffsets[1]]}
		for _, side := range e.Shape {
			t.Shape = append(t.Shape, int(side))
		}
		tensors[name] = t
	}
	return tensors, nil
}

// promised checks each tensor's place against its shape, and returns the bytes that they take.
func (h *Header) promised() (int64, error) {
	var end uint64
	var sum float64
	for name, e := range h.entries {
		from, to, size := e.DataOffsets[0], e.DataOffsets[1], float64(e.DType.Size())
		for _, side := range e.Shape {
			size *= float64(side)
			if side > math.MaxInt32 {
				size = math.NaN()
			}
		}
		if from > to || size != float64(to-from) {
			return 0, Damaged("its tensor %.80q does not have the bytes of its stated shape", name)
		}
		end, sum = max(end, to), sum+size
	}
	if sum != float64(end) {
		return 0, Damaged("its tensors overlap, or leave gaps")
	}
	return int64(end), limit.Bytes.CheckSize("the file", sum)
}

// held returns the bytes after the header, if the reader is a file on disk.
func (h *Header) held() (size int64, known bool) {
	file, ok := h.r.(interface {
		io.Seeker
		Stat() (fs.FileInfo, error)
	})
	if !ok {
		return 0, false
	}
	info, err := file.Stat()
	at, err2 := file.Seek(0, io.SeekCurrent)
	if err != nil || err2 != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size() - at, true
}

func wrongSize(promised, held int64) error {
	if held < promised {
		return Damaged("its header promises %d bytes of weights, and %d follow", promised, held)
	}
	return Damaged("it goes on after the %d bytes of weights that its header promises", promised)
}
