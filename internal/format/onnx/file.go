// Package onnx reads a feed-forward network from an ONNX file, as a graph of package nn's layers and their weights.
//
// It is no runtime. [File.Convert] follows one row through the file's nodes. What depends on constants alone is
// worked out; a reshaping only changes how a layer's output is viewed; and the rest becomes layers, or is refused.
package onnx

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
)

var (
	fileLimit  = limit.Limit{Most: math.MaxInt32, Unit: "bytes"} // as protocol buffers have it
	fieldLimit = limit.Limit{Most: 1_000_000, Unit: "fields"}
	otherLimit = limit.Limit{Most: 100_000_000, Unit: "bytes besides its tensors"}
)

// Is reports whether a path names an ONNX file.
func Is(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

// A File is a decoded ONNX file. Weights that lie beside it are read when they are needed.
type File struct {
	model *onnxpb.ModelProto
	dir   string
}

// Open reads a file, and refuses it if it has operators that Convert does not know.
func Open(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, fault.Pathless(err)
	}
	defer func() { _ = source.Close() }() // it is only read
	size, err := source.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fault.Pathless(err)
	}
	return decode(io.NewSectionReader(source, 0, size), filepath.Dir(path))
}

func decode(source *io.SectionReader, dir string) (*File, error) {
	f, size := &File{model: new(onnxpb.ModelProto), dir: dir}, source.Size()
	if err := fileLimit.CheckSize("it", float64(size)); err != nil {
		return nil, err
	}
	s := skimmer{source: source, buffered: bufio.NewReader(source)}
	if err := s.message(f.model.ProtoReflect().Descriptor(), size); err != nil {
		return nil, damaged(err)
	}
	if err := limit.CheckMemory("it", 2*float64(size)); err != nil {
		return nil, err
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(source, 0, size), content); err != nil {
		return nil, damaged(err)
	}
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(content, f.model); err != nil {
		return nil, damaged(err)
	}
	if len(f.model.GetGraph().GetOutput()) == 0 || len(f.model.GetOpsetImport()) == 0 {
		return nil, damaged(errors.New("it lacks a graph, an output or an opset"))
	}
	return f, f.checkOperators()
}

func damaged(err error) error {
	if errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("it is not an ONNX file, or is damaged or cut short: %w", err)
}

// Metadata returns the texts that the file's writer added.
func (f *File) Metadata() map[string]string { return texts(f.model.GetMetadataProps()) }

func texts(entries []*onnxpb.StringStringEntryProto) map[string]string {
	byKey := map[string]string{}
	for _, e := range entries {
		byKey[e.GetKey()] = e.GetValue()
	}
	return byKey
}

// Digest identifies the network by its content, with any weights that lie beside the file.
func (f *File) Digest() (string, error) {
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(f.model)
	if err != nil {
		return "", err
	}
	digest, beside := sha256.New(), sideFiles{dir: f.dir}
	digest.Write(content)
	for _, t := range f.model.GetGraph().GetInitializer() {
		if t.GetDataLocation() == onnxpb.TensorProto_EXTERNAL {
			if content, err = beside.read(t); err != nil {
				return "", err
			}
			digest.Write(content)
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// A skimmer walks over a file's fields before any memory is given to them. The decoder has no limits, and makes
// some 200 bytes of an empty message that takes two.
type skimmer struct {
	source        *io.SectionReader
	buffered      *bufio.Reader
	at            int64
	fields, other int64
}

// ReadByte implements io.ByteReader.
func (s *skimmer) ReadByte() (byte, error) {
	s.at++
	return s.buffered.ReadByte()
}

// message skims up to an offset. The schema has no cycle, so neither has the recursion.
func (s *skimmer) message(schema protoreflect.MessageDescriptor, end int64) error {
	for s.at < end {
		number, length, err := s.field()
		if err != nil {
			return err
		}
		if s.at > end || length > uint64(end-s.at) {
			return io.ErrUnexpectedEOF
		}
		field, size := schema.Fields().ByNumber(number), int64(length)
		s.fields++
		switch {
		case field != nil && field.Message() != nil:
			err = s.message(field.Message(), s.at+size)
			size = 0
		case field == nil || !strings.HasSuffix(string(field.Name()), "_data"):
			s.other += size
		}
		if field != nil && (field.Kind() == protoreflect.Int64Kind || field.Kind() == protoreflect.Int32Kind) {
			s.fields += size / 8 // a packed byte can become a whole number
		}
		switch {
		case err != nil:
			return err
		case s.fields > fieldLimit.Most:
			return fieldLimit.Passed("it")
		case s.other > otherLimit.Most:
			return otherLimit.Passed("it")
		}
		s.skip(size)
	}
	return nil
}

// field reads the start of a field, and returns how many bytes are left of it.
func (s *skimmer) field() (number protowire.Number, length uint64, err error) {
	tag, err := binary.ReadUvarint(s)
	number, wire := protowire.DecodeTag(tag)
	switch {
	case err != nil:
	case !number.IsValid():
		err = errors.New("a field has no valid number")
	case wire == protowire.VarintType:
		_, err = binary.ReadUvarint(s)
	case wire == protowire.BytesType:
		length, err = binary.ReadUvarint(s)
	case wire == protowire.Fixed32Type:
		length = 4
	case wire == protowire.Fixed64Type:
		length = 8
	default:
		err = errors.New("a field has no valid type")
	}
	return number, length, err
}

func (s *skimmer) skip(size int64) {
	s.at += size
	if size <= int64(s.buffered.Buffered()) {
		_, _ = s.buffered.Discard(int(size)) // they are there
		return
	}
	s.buffered.Reset(io.NewSectionReader(s.source, s.at, s.source.Size()-s.at))
}
