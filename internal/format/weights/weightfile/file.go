package weightfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/format/weights/torchfile"
)

// A File holds tensors by name.
type File map[string]Tensor

// Open reads a .safetensors file, or the state_dict in a file of torch.save. It skips batch normalisation's counters.
func Open(path string) (File, error) {
	file, _, err := OpenWithNotes(path)
	return file, err
}

// OpenWithNotes is Open, and also says in sentences which part of a checkpoint it took.
func OpenWithNotes(path string) (File, []string, error) {
	file, notes, err := read(path)
	return file.withoutCounters(), notes, err
}

// read returns all of a file's tensors. It tells the formats apart by their first bytes.
func read(path string) (file File, notes []string, err error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = source.Close() }() // it is only read
	header, err := ReadHeader(source)
	if errors.Is(err, ErrFormat) {
		return readTorch(source)
	} else if err != nil {
		return nil, nil, err
	}
	if file, err = header.Tensors(); err == nil {
		file.place(strings.Split(header.Texts[OrderKey], "\n"))
	}
	return file, nil, err
}

func readTorch(source *os.File) (file File, notes []string, err error) {
	info, err := source.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%w, and a file of torch.save cannot be read from a pipe", ErrFormat)
	}
	dict, err := torchfile.Read(source, info.Size())
	if errors.Is(err, torchfile.ErrFormat) {
		return nil, nil, fmt.Errorf("%w, and %w", ErrFormat, err)
	} else if err != nil {
		return nil, nil, err
	}
	file = File{}
	var order []string
	for _, t := range dict.Tensors {
		file[t.Name] = Tensor{Shape: t.Shape, Type: t.Type, Data: t.Data}
		if !isCounter(t.Name) {
			order = append(order, t.Name)
		}
	}
	if !slices.IsSorted(order) { // a module has each weight before its bias, so sorted names have lost its order
		file.place(order)
	}
	if len(dict.Others) > 0 {
		notes = append(notes, fmt.Sprintf("The weights are those under the file's key %q, and not those under %.80q.", dict.Key, dict.Others))
	}
	return file, notes, nil
}

// place numbers the tensors in an order.
func (f File) place(order []string) {
	for i, name := range order {
		if t, ok := f[name]; ok {
			t.Place = i + 1
			f[name] = t
		}
	}
}

func isCounter(name string) bool {
	_, role := split(name)
	return role == "num_batches_tracked"
}

func (f File) withoutCounters() File {
	f = maps.Clone(f)
	maps.DeleteFunc(f, func(name string, _ Tensor) bool { return isCounter(name) })
	return f
}

// Metadata returns the texts in a file's header. A file that cannot be read has none, and Open says why.
func Metadata(path string) map[string]string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = source.Close() }() // it is only read
	header, err := ReadHeader(source)
	if err != nil {
		return nil
	}
	return header.Texts
}

// Floats returns the elements of a floating-point tensor, rounded to float32.
func (t Tensor) Floats() ([]float32, error) {
	order := binary.LittleEndian
	switch t.Type {
	case safetensors.F32:
		return elements(t, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) }), nil
	case safetensors.F64:
		return elements(t, func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) }), nil
	case safetensors.BF16:
		return elements(t, func(b []byte) float32 { return math.Float32frombits(uint32(order.Uint16(b)) << 16) }), nil
	case safetensors.F16:
		return elements(t, func(b []byte) float32 { return npy.Half(order.Uint16(b)) }), nil
	}
	return nil, fmt.Errorf("is of type %v; save it as float32", t.Type)
}

// Ints returns the elements of a tensor of type int64, int32 or uint8, or else false.
func (t Tensor) Ints() ([]int, bool) {
	switch t.Type {
	case safetensors.I64:
		return elements(t, func(b []byte) int { return int(int64(binary.LittleEndian.Uint64(b))) }), true
	case safetensors.I32:
		return elements(t, func(b []byte) int { return int(int32(binary.LittleEndian.Uint32(b))) }), true
	case safetensors.U8:
		return elements(t, func(b []byte) int { return int(b[0]) }), true
	}
	return nil, false
}

func elements[T any](t Tensor, read func([]byte) T) []T {
	size := int(t.Type.Size())
	values := make([]T, len(t.Data)/size)
	for i := range values {
		values[i] = read(t.Data[i*size:])
	}
	return values
}

// split divides features.3.bias into features.3 and bias.
func split(name string) (layer, role string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}
