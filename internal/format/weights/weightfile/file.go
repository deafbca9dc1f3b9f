package weightfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/format/weights/tensorfile"
)

// A File holds tensors by name.
type File map[string]Tensor

// A Tensor is an array as the file has it.
type Tensor struct {
	Shape []int
	dtype safetensors.DType
	data  []byte
}

// Open reads a .safetensors file, passing over batch normalisation's counters.
func Open(path string) (File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // it is only read
	file, err := read(source)
	if errors.Is(err, tensorfile.ErrFormat) && isPickle(source) {
		return nil, errors.New(pickleAdvice(path))
	}
	return file, err
}

func read(r io.Reader) (File, error) {
	stored, err := tensorfile.Open(r)
	if err != nil {
		return nil, err
	}
	tensors, err := stored.Tensors()
	file := File{}
	for name, t := range tensors {
		if _, role := split(name); role != "num_batches_tracked" {
			file[name] = Tensor{t.Shape, t.Type, t.Data}
		}
	}
	return file, err
}

func isPickle(r io.ReaderAt) bool {
	head := make([]byte, 3)
	_, err := r.ReadAt(head, 0)
	return err == nil && slices.Contains([]string{"PK\x03", "\x80\x02\x8a", "\x80\x04\x95"}, string(head))
}

func pickleAdvice(path string) string {
	return fmt.Sprintf("it is a Python pickle, which only Python can read. If it holds a state_dict, this converts it:\n"+
		"import torch, safetensors.torch\nsafetensors.torch.save_file(torch.load(%q, map_location=\"cpu\"), %q)",
		path, strings.TrimSuffix(path, filepath.Ext(path))+"-converted.safetensors")
}

// Floats returns the elements of a floating-point tensor, rounded to float32.
func (t Tensor) Floats() ([]float32, error) {
	order := binary.LittleEndian
	switch t.dtype {
	case safetensors.F32:
		return elements(t, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) }), nil
	case safetensors.F64:
		return elements(t, func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) }), nil
	case safetensors.BF16:
		return elements(t, func(b []byte) float32 { return math.Float32frombits(uint32(order.Uint16(b)) << 16) }), nil
	case safetensors.F16:
		return elements(t, func(b []byte) float32 { return npy.Half(order.Uint16(b)) }), nil
	}
	return nil, fmt.Errorf("is of type %v; save it as float32", t.dtype)
}

// Ints returns the elements of a tensor of type int64, int32 or uint8, or else false.
func (t Tensor) Ints() ([]int, bool) {
	switch t.dtype {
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
	size := int(t.dtype.Size())
	values := make([]T, len(t.data)/size)
	for i := range values {
		values[i] = read(t.data[i*size:])
	}
	return values
}

// split parts features.3.bias into features.3 and bias.
func split(name string) (layer, role string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}
