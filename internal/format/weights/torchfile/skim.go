package torchfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gengap/gengap/internal/fault/limit"
)

// The decoder has no limits: it allocates whatever length a pickle states, and its errors print whole values.
// So a pickle is skimmed first, into a copy that is small and has only what can describe a state_dict.

// The opcodes that the skim acts on, under the names of Python's pickletools.
const (
	opMark     = '('
	opStop     = '.'
	opPop      = '0'
	opNone     = 'N'
	opBinInt1  = 'K'
	opBuild    = 'b'
	opGlobal   = 'c'
	opNewObj   = 0x81
	opLong1    = 0x8a
	opNewObjEx = 0x92
	opFrame    = 0x95
)

// Sets of opcodes.
const (
	closeMark = "1deltuo\x90\x91"               // take all since the last mark
	repeat    = "2ghj"                          // push an earlier value again
	text      = "SVTUX\x8c\x8d"                 // push a string
	bulk      = "BC\x8e\x96\x8b"                // push bytes or a very long integer, which no state_dict needs
	line      = "FILSVgp"                       // have an argument that ends with its line
	prefixed  = "TUXBC\x8a\x8b\x8c\x8d\x8e\x96" // have an argument that starts with its length
)

// argumentBytes lists opcodes by the size of their argument, or of the length that it starts with.
var argumentBytes = [...]string{
	0: "(.012NQRab}]de)ltsuo\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94",
	1: "KhqUC\x80\x8a\x8c",
	2: "M",
	4: "JjrTXB\x8b",
	8: "G\x8d\x8e\x95\x96",
}

const (
	longestName    = 256 // in bytes; a longer string is left out
	longestInteger = 10  // in bytes, as the older format's magic number has
	// ownModule goes before the name of each module, so that the decoder takes none for one that it knows.
	ownModule = ":"
)

func among(set string, op byte) bool { return strings.IndexByte(set, op) >= 0 }

// A stream is a source of pickles.
type stream struct {
	*bufio.Reader
	source     *io.LimitedReader
	operations int64 // so far
}

func newStream(r io.Reader) *stream {
	source := &io.LimitedReader{R: r, N: limit.Pickle.Most}
	return &stream{Reader: bufio.NewReader(source), source: source}
}

// offset returns the number of bytes that have been taken.
func (s *stream) offset() int64 { return limit.Pickle.Most - s.source.N - int64(s.Buffered()) }

// skim returns a copy of the next pickle that is safe to decode.
func (s *stream) skim() (kept []byte, err error) {
	var depth, longest, repeated int
	for {
		start := len(kept)
		if kept, err = s.appendNext(kept); err != nil {
			return nil, s.explain(err)
		}
		if s.operations++; s.operations > limit.PickleItems.Most {
			return nil, limit.PickleItems.Passed("its pickle")
		}
		if len(kept) == start {
			continue
		}
		switch op := kept[start]; {
		case op == opStop:
			return kept, nil
		case op == opMark:
			depth++
		case among(closeMark, op):
			depth = max(depth-1, 0)
		case among(text, op):
			longest = max(longest, len(kept)-start)
		case among(repeat, op):
			repeated += longest // at worst
		}
		if int64(depth) > limit.Nesting.Most {
			return nil, limit.Nesting.Passed("its pickle")
		}
		if int64(len(kept)+repeated) > limit.PickleText.Most {
			return nil, limit.PickleText.Passed("its pickle")
		}
	}
}

func (s *stream) explain(err error) error {
	switch {
	case s.source.N == 0:
		return limit.Pickle.Passed("its pickle")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return damaged("it ends within its pickle")
	}
	return damaged("its pickle: %w", err)
}

// appendNext reads one operation, and appends what stands for it.
func (s *stream) appendNext(kept []byte) ([]byte, error) {
	op, err := s.ReadByte()
	if err != nil {
		return nil, err
	}
	start := len(kept)
	switch kept = append(kept, op); {
	case op == opGlobal:
		if kept, err = s.appendLine(append(kept, ownModule...)); err != nil {
			return nil, err
		}
		return s.appendLine(kept)
	case among(line, op):
		return s.appendLine(kept)
	case op == opBuild: // an object's attributes are dropped
		return append(kept[:start], opPop), nil
	case op == opNewObjEx: // and so are keyword arguments
		return append(kept[:start], opPop, opNewObj), nil
	}
	size := 0
	for !among(argumentBytes[size], op) {
		if size++; size == len(argumentBytes) {
			return nil, errors.New("it has an operation that torch.save does not write")
		}
	}
	if kept, err = s.appendBytes(kept, size); err != nil || op == opFrame {
		return kept[:start], err
	}
	if !among(prefixed, op) {
		return kept, nil
	}
	var length uint64
	for i, b := range kept[start+1:] {
		length |= uint64(b) << (8 * i)
	}
	switch {
	case length > uint64(limit.Pickle.Most):
		return nil, limit.Pickle.CheckSize("one item", float64(length))
	case op == opLong1 && length == 0: // Python 2's zero, on which the decoder panics
		return append(kept[:start], opBinInt1, 0), nil
	case among(bulk, op), length > longestName, op == opLong1 && length > longestInteger:
		_, err := s.Discard(int(length))
		return append(kept[:start], opNone), err
	}
	if kept, err = s.appendBytes(kept, int(length)); err == nil && op != opLong1 && !isName(kept[len(kept)-int(length):]) {
		return append(kept[:start], opNone), nil
	}
	return kept, err
}

func (s *stream) appendBytes(kept []byte, n int) ([]byte, error) {
	next, err := s.Peek(n)
	kept = append(kept, next...)
	_, _ = s.Discard(len(next)) // they are buffered
	return kept, err
}

func (s *stream) appendLine(kept []byte) ([]byte, error) {
	next, err := s.ReadSlice('\n')
	if len(next) > longestName || err == nil && !isName(next[:len(next)-1]) {
		err = errors.New("it has a line that is no name or number")
	}
	return append(kept, next...), err
}

func isName(text []byte) bool {
	return utf8.Valid(text) && !bytes.ContainsFunc(text, unicode.IsControl)
}
