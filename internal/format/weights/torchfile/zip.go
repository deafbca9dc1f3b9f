package torchfile

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
)

// openZip reads the newer format: an archive of one folder, with the pickle in data.pkl and each storage in data/KEY.
func openZip(file io.ReaderAt, size int64) (c container, err error) {
	metered := &meter{file, limit.ZipDirectory.Most}
	archive, err := zip.NewReader(metered, size)
	if metered.left < 0 {
		return c, limit.ZipDirectory.Passed("its list of contents")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are only looked up
		return c, damaged("%w", err)
	}
	metered.left = math.MaxInt64
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		_, name, _ := strings.Cut(member.Name, "/")
		members[name] = member
	}
	switch {
	case members["constants.pkl"] != nil:
		return c, errors.New("it is TorchScript, which is a program, and only data is read. " +
			`Save its weights with torch.save(torch.jit.load(FILE).state_dict(), "weights.pt")`)
	case members["data.pkl"] == nil:
		return c, errors.New("it is a zip archive without a data.pkl, so torch.save did not write it")
	case members["byteorder"] != nil && members["byteorder"].UncompressedSize64 == uint64(len("big")):
		return c, errors.New("it was saved on a big-endian machine; load it and save it again on another")
	}
	pickle, err := members["data.pkl"].Open()
	if err != nil {
		return c, damaged("%w", err)
	}
	defer func() { _ = pickle.Close() }() // it is only read
	stream := newStream(pickle)
	if c.pickled, err = stream.unpickle(); err != nil {
		return c, err
	}
	if err := checkEnd(stream, members["data.pkl"]); err != nil {
		return c, damaged("%w", err)
	}
	c.locate = func(key string) (record, error) {
		member := members["data/"+key]
		if member == nil || member.UncompressedSize64 > math.MaxInt64 {
			return record{}, damaged("it lacks the storage %.80q", key)
		}
		return record{int64(member.UncompressedSize64), func(into []byte) error { return readMember(member, into) }}, nil
	}
	return c, nil
}

func readMember(member *zip.File, into []byte) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it is only read
	if _, err := io.ReadFull(r, into); err != nil && !unsummed(member, err) {
		return err
	}
	return checkEnd(r, member)
}

// checkEnd reads to a member's end, which is where its checksum is compared.
func checkEnd(r io.Reader, member *zip.File) error {
	if _, err := io.Copy(io.Discard, r); !unsummed(member, err) {
		return err
	}
	return nil
}

// unsummed reports whether an error comes only from PyTorch's option to write no checksums.
func unsummed(member *zip.File, err error) bool {
	return errors.Is(err, zip.ErrChecksum) && member.CRC32 == 0
}

// A meter fails once it has been asked for too many bytes.
type meter struct {
	file io.ReaderAt
	left int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	if m.left -= int64(len(p)); m.left < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return m.file.ReadAt(p, offset)
}
