package limit

import (
	"compress/gzip"
	"fmt"
	"io"

	"github.com/gengap/gengap/internal/fault"
)

// What is packed may unpack to anyRatio bytes, and beyond that to mostRatio
// bytes for each of its own. MNIST has 5, and a file of zeros 1,000.
const (
	anyRatio  = 64_000_000
	mostRatio = 200
)

// Unpacked refuses content that is too large, in itself or for the bytes that
// it was packed in. It suits a zip file's members, which state both sizes.
func Unpacked(subject string, packed, unpacked uint64) error {
	if float64(unpacked) > anyRatio+mostRatio*float64(packed) {
		return fault.Inputf("%s unpacks from %s bytes to %s, and the limit is %d to 1; if it is sound, unpack it first",
			subject, grouped(float64(packed)), grouped(float64(unpacked)), mostRatio)
	}
	return Bytes.CheckSize(subject, float64(unpacked))
}

// Gunzip is [gzip.NewReader], but reading fails with an error that matches
// [fault.ErrInput] as soon as what has come so far is refused by [Unpacked].
func Gunzip(r io.Reader) (io.Reader, error) {
	packed := &counter{r: r}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return &capped{packed: packed, unpacked: counter{r: unpacked}}, nil
}

type counter struct {
	r     io.Reader
	bytes uint64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.bytes += uint64(n)
	return n, err
}

type capped struct {
	packed   *counter
	unpacked counter
}

func (c *capped) Read(p []byte) (int, error) {
	if err := Unpacked("the start of the file", c.packed.bytes, c.unpacked.bytes); err != nil {
		return 0, err
	}
	return c.unpacked.Read(p)
}

// A picture may have anyPixels, and beyond that mostPixelsToAByte for each byte of its
// file. A photograph has about 4.
const (
	anyPixels         = 25_000_000
	mostPixelsToAByte = 100
)

// Picture refuses a picture that is too large, in itself or for the bytes of its file.
func Picture(width, height, fileBytes int) error {
	subject := fmt.Sprintf("a picture of %d×%d", width, height)
	if err := Pixels.Check(subject, width, height); err != nil {
		return err
	}
	return Limit{anyPixels + mostPixelsToAByte*int64(fileBytes), "pixels"}.Check(subject+" in "+grouped(float64(fileBytes))+" bytes", width, height)
}
