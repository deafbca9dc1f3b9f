package limit

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/fault"
)

func TestRefusalsGiveTheSizeAndTheLimit(t *testing.T) {
	l := Limit{1000, "pixels"}
	if err := l.Check("the picture", 10, 100); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for want, err := range map[string]error{
		"the picture has 1,001 pixels, and the limit is 1,000":       l.Check("the picture", 7, 11, 13),
		"the picture has 8.51e+37 pixels, and the limit is 1,000":    l.Check("the picture", math.MaxInt64, math.MaxInt64),
		"the picture has NaN pixels, and the limit is 1,000":         l.CheckSize("the picture", math.NaN()),
		"the picture has more than 1,000 pixels, which is the limit": l.Passed("the picture"),
	} {
		if !errors.Is(err, fault.ErrInput) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// gunzipped reads copies of a gzipped block, which join into one stream.
func gunzipped(t *testing.T, block []byte, copies int) (int64, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(block); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	r, _, err := Gunzip(bytes.NewReader(bytes.Repeat(packed.Bytes(), copies)))
	if err != nil {
		t.Fatal(err)
	}
	return io.Copy(io.Discard, r)
}

func TestGunzipStopsABombEarly(t *testing.T) {
	n, err := gunzipped(t, make([]byte, 1e6), 10000)
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "the limit is 200 to 1") || n > 2*anyRatio {
		t.Errorf("read %d bytes, then %v", n, err)
	}
}

func TestGunzipPassesSparseData(t *testing.T) {
	block := make([]byte, 1e6)
	for i := 0; i < len(block); i += 1 + i*i%397 {
		block[i] = byte(i)
	}
	if n, err := gunzipped(t, block, 100); n != 1e8 || err != nil {
		t.Errorf("read %d bytes, then %v", n, err)
	}
}
