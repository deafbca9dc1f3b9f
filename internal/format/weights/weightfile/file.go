package weightfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/format/npy"
)

// A File holds tensors by name.
type File map[string]Tensor

// Open reads a .safetensors file. It skips batch normalisation's counters.
func Open(path string) (File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // it is only read
	header, err := ReadHeader(source)
	if errors.Is(err, ErrFormat) {
		return nil, fmt.Errorf("%w. If torch.save wrote it of a state_dict, this converts it:\n"+
			"import torch, safetensors.torch\nsafetensors.torch.save_file(torch.load(%q, map_location=\"cpu\"), %q)",
			err, path, strings.TrimSuffix(path, filepath.Ext(path))+"-converted.safetensors")
	} else if err != nil {
		return nil, err
	}
	file, err := header.Tensors()
	maps.DeleteFunc(file, func(name string, _ Tensor) bool {
		_, role := split(name)
		return role == "num_batches_tracked"
	})
	return file, err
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
