package data

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
)

// A stream is the content of a file, unpacked if it is gzipped.
type stream struct {
	*bufio.Reader
	file   io.Closer
	size   int64 // of the content, or −1 if that is not known beforehand
	packed int64 // the bytes on disk that it comes from
}

func openStream(path string) (*stream, error) { return fileAt(path).stream() }

func (m member) stream() (*stream, error) {
	file, err := m.open()
	if err != nil {
		return nil, fault.Pathless(err)
	}
	content, gzipped, err := limit.Gunzip(file)
	s := &stream{content, file, m.size, m.packed}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("the gzip header is damaged: %w", err)
	}
	if gzipped {
		s.size = -1
	}
	return s, nil
}

// head returns the first bytes. An error will come again on reading.
func (s *stream) head() []byte {
	head, _ := s.Peek(512)
	return head
}

func (s *stream) startsWith(magic string) bool { return bytes.HasPrefix(s.head(), []byte(magic)) }

func (s *stream) isArray() bool { return s.startsWith(npy.Magic) || isIDX(s.head()) }

func (s *stream) isZip() bool { return s.startsWith("PK\x03\x04") }

func (s *stream) isTar() bool {
	head := s.head()
	return len(head) == 512 && bytes.HasPrefix(head[257:], []byte("ustar"))
}

// close cannot lose anything, since the file is only read.
func (s *stream) close() { _ = s.file.Close() }

// all returns the rest of the content, which must be within a limit.
func (s *stream) all(most limit.Limit) ([]byte, error) {
	if err := most.CheckSize("the file", float64(s.size)); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(s, most.Most+1))
	switch {
	case err != nil:
		return nil, damaged(err)
	case int64(len(content)) > most.Most:
		return nil, most.Passed("the file")
	}
	return content, nil
}

// damaged explains an error of reading, unless that is a refusal of the size.
func damaged(err error) error {
	if errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("the file is damaged or cut short: %w", fault.Pathless(err))
}
