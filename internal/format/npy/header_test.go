package npy

import (
	"slices"
	"strings"
	"testing"
)

func TestHeadersOfOtherWritersAreRead(t *testing.T) {
	for _, text := range []string{
		"{'descr': '<f8', 'fortran_order': False, 'shape': (50, 3), }",
		"{'descr': '<f8', 'fortran_order': False, 'shape': (50, 3)}",
		"{'descr':'<f8','fortran_order':False,'shape':(50,3),}",
		"{'shape': (50, 3), 'fortran_order': False, 'descr': '<f8'}",
		"{'descr': '<f8', 'fortran_order': False, 'shape': (50L, 3L), }",
	} {
		header := Magic + "\x01\x00" + string([]byte{byte(len(text) + 1), 0}) + text + "\n"
		a, length, err := ReadHeader(strings.NewReader(header))
		if err != nil || !slices.Equal(a.Shape, []int{50, 3}) || a.Size != 8 || a.Fortran || length != int64(len(header)) {
			t.Errorf("%s gives %+v after %d bytes, and %v", text, a, length, err)
		}
	}
}
