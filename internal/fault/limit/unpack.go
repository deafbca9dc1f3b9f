package limit

import (
	"bufio"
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

// MostUnpacked returns the most bytes that so many packed ones may unpack to.
func MostUnpacked(packed uint64) float64 { return anyRatio + mostRatio*float64(packed) }

// Unpacked refuses content that is too large, in itself or for the bytes that
// it was packed in. It suits a zip file's members, which state both sizes.
func Unpacked(subject string, packed, unpacked uint64) error {
	if float64(unpacked) > MostUnpacked(packed) {
		return fault.Inputf("%s unpacks from %s bytes to %s, and the limit is %d to 1; if it is sound, unpack it first",
			subject, grouped(float64(packed)), grouped(float64(unpacked)), mostRatio)
	}
	return Bytes.CheckSize(subject, float64(unpacked))
}

// Gunzip returns the content of a file, unpacked if the file is gzipped. Reading then fails, with an
// error that matches [fault.ErrInput], as soon as [Unpacked] refuses what has come so far.
func Gunzip(file io.Reader) (content *bufio.Reader, gzipped bool, err error) {
	content = bufio.NewReaderSize(file, 1<<16)
	if head, _ := content.Peek(3); string(head) != "\x1f\x8b\x08" { // an error comes again on reading
		return content, false, nil
	}
	packed := &counter{r: content}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, true, err
	}
	return bufio.NewReaderSize(&capped{packed: packed, unpacked: counter{r: unpacked}}, 1<<16), true, nil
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
