package npy

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{
		0: 0, 1: 0x1p-24, 0x03ff: 1023 * 0x1p-24, 0x0400: 0x1p-14, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 0xfc00: math.Inf(-1),
	} {
		if got := Half(bits); float64(got) != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
	if !math.IsNaN(float64(Half(0x7e00))) {
		t.Error("NaN was lost")
	}
}

func TestAWrittenHeaderIsReadBack(t *testing.T) {
	header := Header(3, 2)
	a, length, err := ReadHeader(bytes.NewReader(header))
	if err != nil || int(length) != len(header) || !slices.Equal(a.Shape, []int{3, 2}) || a.Bytes() != 24 {
		t.Fatalf("got %+v after %d bytes, %v", a, length, err)
	}
	if x, err := a.Number(Bytes([]float32{-1.5})); x != -1.5 || err != nil {
		t.Errorf("got %v, %v", x, err)
	}
}
