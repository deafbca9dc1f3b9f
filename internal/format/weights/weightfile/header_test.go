package weightfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
)

func readTensors(header string, data []byte) (map[string]Tensor, error) {
	file, err := ReadHeader(bytes.NewReader(append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)))
	if err != nil {
		return nil, err
	}
	return file.Tensors()
}

const twoTensors = `{"__metadata__":{"k":"v"},"a":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]},"b":{"dtype":"F16","shape":[],"data_offsets":[8,10]}}`

func TestTensorsMustFillTheFile(t *testing.T) {
	data := []byte("aaaaaaaabb")
	if tensors, err := readTensors(twoTensors, data); err != nil || string(tensors["b"].Data) != "bb" || len(tensors["a"].Shape) != 2 {
		t.Errorf("got %v and %v", tensors, err)
	}
	for words, c := range map[string]struct{ old, new, data string }{
		"and 9 follow":            {"", "", "aaaaaaaab"},
		"goes on after":           {"", "", "aaaaaaaabbc"},
		"bytes of its stated":     {"[1,2]", "[4294967296,4294967296]", "aaaaaaaabb"},
		"overlap, or leave gaps":  {"[8,10]", "[6,8]", "aaaaaaaa"},
		"and the limit is 32,000": {`[],"data_offsets":[8,10]`, `[1000000,1000000],"data_offsets":[8,2000000000008]`, ""},
	} {
		if _, err := readTensors(strings.Replace(twoTensors, c.old, c.new, 1), []byte(c.data)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

// FuzzFile checks that each tensor of a file that is read has the bytes of its shape.
func FuzzFile(f *testing.F) {
	f.Add(twoTensors, make([]byte, 10))
	f.Add(`{"a":null}`, []byte{})
	f.Fuzz(func(t *testing.T, header string, data []byte) {
		tensors, _ := readTensors(header, data)
		for name, tensor := range tensors {
			size := int(tensor.Type.Size())
			for _, side := range tensor.Shape {
				size *= side
			}
			if size != len(tensor.Data) {
				t.Errorf("%s is %+v", name, tensor)
			}
		}
	})
}

func TestUnreadTypesAreNamed(t *testing.T) {
	for stored, want := range map[string]string{"F8_E4M3": `"w" holds float8`, "F8_E5M2": `"w" holds float8`, "C64": "complex64", "nonsense": "damaged"} {
		header := `{"__metadata__":{"format":"pt"},"w":{"dtype":"` + stored + `","shape":[2],"data_offsets":[0,2]}}`
		file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"\x38\x40"...)
		_, err := ReadHeader(bytes.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) || want != "damaged" && strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %v, want an error with %q", stored, err, want)
		}
	}
}
