package onnx

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
)

// An elementType says how one number lies in a tensor's raw bytes.
type elementType struct {
	bytes   int
	integer bool
	read    func(b []byte) float64
}

var little = binary.LittleEndian

var elementTypes = map[onnxpb.TensorProto_DataType]elementType{
	onnxpb.TensorProto_FLOAT:    {4, false, func(b []byte) float64 { return float64(math.Float32frombits(little.Uint32(b))) }},
	onnxpb.TensorProto_DOUBLE:   {8, false, func(b []byte) float64 { return math.Float64frombits(little.Uint64(b)) }},
	onnxpb.TensorProto_FLOAT16:  {2, false, func(b []byte) float64 { return float64(npy.Half(little.Uint16(b))) }},
	onnxpb.TensorProto_BFLOAT16: {2, false, func(b []byte) float64 { return float64(math.Float32frombits(uint32(little.Uint16(b)) << 16)) }},
	onnxpb.TensorProto_INT64:    {8, true, func(b []byte) float64 { return float64(int64(little.Uint64(b))) }},
	onnxpb.TensorProto_INT32:    {4, true, func(b []byte) float64 { return float64(int32(little.Uint32(b))) }},
	onnxpb.TensorProto_BOOL:     {1, true, func(b []byte) float64 { return float64(b[0]) }},
}

// stored decodes one of the file's tensors. Memory grows with the bytes that are there, whatever its shape claims.
func (c *converter) stored(t *onnxpb.TensorProto) *value {
	v := &value{shape: convert[int](t.GetDims()), name: shortened(t.GetName())}
	if t.GetDataType() == onnxpb.TensorProto_STRING {
		v.classes = convertTexts(t.GetStringData())
		return v
	}
	element, known := elementTypes[t.GetDataType()]
	require(known, "the tensor %.80q is of type %v, which is not read", v.name, t.GetDataType())
	v.integer, v.narrow = element.integer, element.bytes < 4
	raw := t.GetRawData()
	if t.GetDataLocation() == onnxpb.TensorProto_EXTERNAL {
		c.spend(2000) // opening a file takes as long as so many numbers
		var err error
		raw, err = c.beside.read(t)
		check(err)
	}
	if element.bytes == 2 && len(raw) == 0 { // halves may also come as whole numbers that hold their bits
		for _, bits := range t.GetInt32Data() {
			raw = little.AppendUint16(raw, uint16(bits))
		}
	}
	count := cmp.Or(len(raw)/element.bytes, len(t.GetFloatData()), len(t.GetDoubleData()), len(t.GetInt64Data()), len(t.GetInt32Data()))
	require(count == sizeOf(v.shape), "the tensor %.80q has the shape %v, and holds %d numbers", v.name, v.shape, count)
	c.hold(count)
	v.data = allocate[float64](c, count)
	for i := range v.data {
		switch {
		case len(raw) >= element.bytes:
			v.data[i] = element.read(raw[i*element.bytes:])
		case len(t.GetFloatData()) > 0:
			v.data[i] = float64(t.GetFloatData()[i])
		case len(t.GetDoubleData()) > 0:
			v.data[i] = t.GetDoubleData()[i]
		case len(t.GetInt64Data()) > 0:
			v.data[i] = float64(t.GetInt64Data()[i])
		default:
			v.data[i] = float64(t.GetInt32Data()[i])
		}
	}
	return v
}

func shortened(name string) string { return name[:min(len(name), 500)] }

func convert[To, From int | int64 | float32 | float64](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}

func convertTexts(from [][]byte) (to []string) {
	for _, text := range from {
		to = append(to, string(text))
	}
	return to
}

// sideFiles are the files of weights in a model's folder.
type sideFiles struct {
	dir   string
	paths []string // of those that were read
	// unread counts down the bytes of the files, so that no tensors can multiply them by overlapping.
	unread int64
	infos  []os.FileInfo
}

// read returns the bytes of a tensor that lies in another file. No path or link leads out of the folder.
func (s *sideFiles) read(t *onnxpb.TensorProto) ([]byte, error) {
	place := texts(t.GetExternalData())
	raw, err := s.readAt(t, filepath.FromSlash(place["location"]), cmp.Or(place["offset"], "0"), place["length"])
	if err != nil {
		return nil, fmt.Errorf("its weights in %.200q cannot be read: %w", place["location"], fault.Pathless(err))
	}
	return raw, nil
}

func (s *sideFiles) readAt(t *onnxpb.TensorProto, name, offsetText, lengthText string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, errors.New("the path leads out of the model's folder")
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // it is only read
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	s.meet(name, info)
	length := int64(elementTypes[t.GetDataType()].bytes)
	if err := limit.Parameters.Check("a tensor", convert[int](t.GetDims())...); err != nil {
		return nil, err
	}
	for _, side := range t.GetDims() {
		length *= side
	}
	offset, err := strconv.ParseInt(offsetText, 10, 64)
	switch {
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case err != nil || offset < 0 || length < 0 || lengthText != "" && lengthText != strconv.FormatInt(length, 10):
		return nil, errors.New("a tensor's offset or length is wrong")
	case length > info.Size()-offset:
		return nil, errors.New("it is cut short")
	case length > s.unread:
		return nil, errors.New("its tensors overlap")
	}
	s.unread -= length
	if err := limit.CheckMemory("a tensor", float64(length)); err != nil {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it is only read
	raw := make([]byte, length)
	_, err = io.ReadFull(io.NewSectionReader(file, offset, length), raw)
	return raw, err
}

// meet counts a file, unless it is known, under whatever name.
func (s *sideFiles) meet(name string, info os.FileInfo) {
	for _, known := range s.infos {
		if os.SameFile(known, info) {
			return
		}
	}
	s.infos = append(s.infos, info)
	s.paths = append(s.paths, filepath.Join(s.dir, name))
	s.unread += info.Size()
}
