package tensorfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
)

func TestUnreadTypesAreNamed(t *testing.T) {
	for stored, want := range map[string]string{"F8_E4M3": `"w" holds float8`, "F8_E5M2": `"w" holds float8`, "C64": "complex64", "nonsense": "damaged"} {
		header := `{"__metadata__":{"format":"pt"},"w":{"dtype":"` + stored + `","shape":[2],"data_offsets":[0,2]}}`
		file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"\x38\x40"...)
		_, err := Open(bytes.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), want) || want != "damaged" && strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %v, want an error with %q", stored, err, want)
		}
	}
}
