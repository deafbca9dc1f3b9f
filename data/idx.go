package data

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/format/text"
)

// idxNames are MNIST's training images and labels, then its test images and labels.
var idxNames = [4]string{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"}

// idxTypes are by the third byte of a header. The fourth counts the axes.
var idxTypes = map[byte]npy.Array{
	0x08: {Kind: 'u', Size: 1}, 0x09: {Kind: 'i', Size: 1}, 0x0b: {Kind: 'i', Size: 2},
	0x0c: {Kind: 'i', Size: 4}, 0x0d: {Kind: 'f', Size: 4}, 0x0e: {Kind: 'f', Size: 8},
}

func isIDX(head []byte) bool {
	return len(head) >= 4 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]].Size > 0 && 1 <= head[3] && head[3] <= 4
}

// readIDXHeader is npy.ReadHeader for IDX.
func readIDXHeader(r io.Reader) (a npy.Array, length int64, err error) {
	header := make([]byte, 4, 20)
	n, err := io.ReadFull(r, header)
	if err == nil && !isIDX(header) {
		return a, 0, fmt.Errorf("the file starts with % x (%q), where IDX starts like 00 00 08 03", header, header)
	}
	if err == nil {
		header = header[:4+4*header[3]]
		n, err = io.ReadFull(r, header[4:])
		n += 4
	}
	if err != nil {
		return a, 0, fmt.Errorf("the file has %s, too few for an IDX header: %w", counted(n, "byte"), fault.Pathless(err))
	}
	a = idxTypes[header[2]]
	a.Order = binary.BigEndian
	for field := range slices.Chunk(header[4:], 4) {
		a.Shape = append(a.Shape, int(a.Order.Uint32(field)))
	}
	return a, int64(len(header)), nil
}

func (g *arrayGroup) isEMNIST() bool { return slices.Contains(strings.Split(g.stem, "-"), "emnist") }

// findMapping looks for the file in which EMNIST gives its classes' characters.
func (g *arrayGroup) findMapping(files members) {
	if g.isEMNIST() {
		g.mapping, _ = files.named(g.stem + "-mapping.txt")
	}
}

// nameEMNIST names the classes by the mapping file. Without one, letters are A to Z from 1.
func (s *arraySet) nameEMNIST(g *arrayGroup) (err error) {
	if !g.isEMNIST() || !s.coded {
		return nil
	}
	unnamed := func(row []float64) bool { return s.names[int(row[0])] == "" }
	if g.mapping.open != nil {
		if s.names, err = readMapping(g.mapping); err != nil {
			return g.mapping.blame(err)
		}
		if i := slices.IndexFunc(s.numbers, unnamed); i >= 0 {
			return fmt.Errorf("%s has no line for the label %v; mend it or take it away", g.mapping.path, s.numbers[i][0])
		}
		s.notef("The classes are named by %s.", g.mapping.path)
	} else if strings.HasSuffix(g.stem, "-letters") {
		s.names = map[int]string{}
		for letter := 'A'; letter <= 'Z'; letter++ {
			s.names[int(letter-'A')+1] = string(letter)
		}
		if slices.ContainsFunc(s.numbers, unnamed) {
			s.names = nil
		}
	}
	return nil
}

// readMapping reads lines of a label and the code of its character. A second code, of the small letter, is passed over.
func readMapping(m member) (map[int]string, error) {
	content, err := m.content(limit.Text)
	if err != nil {
		return nil, err
	}
	lines, err := text.Decode(string(content), text.UTF8)
	if err != nil {
		return nil, err
	}
	names := map[int]string{}
	for i, line := range strings.Split(lines, "\n") {
		words := append(strings.Fields(line), "")
		if len(words) == 1 {
			continue
		}
		label, err1 := strconv.ParseUint(words[0], 10, 8)
		code, err2 := strconv.ParseUint(words[1], 10, 16)
		if err1 != nil || err2 != nil || !unicode.IsGraphic(rune(code)) {
			return nil, fmt.Errorf("line %d is not a label and a character's code, as in 10 65", i+1)
		}
		names[int(label)] = string(rune(code))
	}
	return names, nil
}
