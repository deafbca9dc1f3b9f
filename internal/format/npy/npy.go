// Package npy reads and writes the header and the elements of NumPy's .npy format, so
// that an array can be checked before it is held, or streamed without being held.
package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"
)

// Header returns what precedes the rows of a float32 matrix.
func Header(rows, cols int) []byte {
	const magic = Magic + "\x01\x00"
	text := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	text += strings.Repeat(" ", 63-(len(magic)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}

// Bytes returns numbers as little-endian bytes.
func Bytes(x []float32) []byte { return BytesInPlace(slices.Clone(x)) }

// BytesInPlace is Bytes in the memory of x, which must not be used again.
func BytesInPlace(x []float32) []byte {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 4*len(x))
	for i, v := range x {
		binary.LittleEndian.PutUint32(bytes[4*i:], math.Float32bits(v))
	}
	return bytes
}

// Floats returns the numbers that some little-endian bytes hold.
func Floats(bytes []byte) []float32 {
	x := make([]float32, len(bytes)/4)
	Decode(x, bytes)
	return x
}

// Decode is Floats into a given slice.
func Decode(x []float32, bytes []byte) {
	for i := range x {
		x[i] = math.Float32frombits(binary.LittleEndian.Uint32(bytes[4*i:]))
	}
}
