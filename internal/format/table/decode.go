package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/gengap/gengap/internal/format/text"
)

// StoredEncoding is the Options.Encoding of a table that a stored run or model reads, if none was given.
// Format 1 took any table that was not UTF-8 for Windows-1252, and did not record that.
const StoredEncoding = "utf-8-or-1252"

const byteOrderMark = "\uFEFF"

// markup matches the start of JSON, XML or HTML, which could otherwise pass for a table of words.
var markup = regexp.MustCompile(`^(?:\{|\[[\[{\n]|<[!?]|<html)`)

// decode returns the text of a file that is no workbook.
func (t *Table) decode(content, encoding string) (string, error) {
	stored := encoding == StoredEncoding
	if stored {
		encoding = text.UTF8
	}
	decoded, err := text.Decode(content, cmp.Or(encoding, text.UTF8))
	if stored && err != nil {
		t.notef("The text is not UTF-8, and was read as Windows-1252 (--encoding).")
		content, _ = charmap.Windows1252.NewDecoder().String(strings.TrimPrefix(content, byteOrderMark)) // it takes any byte
		decoded, err = text.Decode(content, text.UTF8)
	}
	switch zero := strings.IndexByte(decoded, 0); {
	case errors.Is(err, text.ErrEncoding):
		return "", fmt.Errorf("%w; name the table's own with --encoding, such as windows-1252; %s", err, formats)
	case err != nil:
		return "", err
	case zero >= 0:
		return "", fmt.Errorf("line %d holds a zero byte, so this is not a text table; if it is UTF-16, add --encoding utf-16le or utf-16be", text.LineAt(decoded, zero))
	case markup.MatchString(decoded):
		return "", errors.New("this is JSON, XML or a web page; " + formats)
	}
	return strings.TrimSuffix(decoded, "\x1a"), nil // the byte with which DOS ends a file
}

// tidy removes differences that cannot be seen: in white space, in how an
// accent is encoded, in a character's width, and between minus and hyphen.
func tidy(cell string) string {
	cell = strings.TrimSpace(cell)
	for i := range len(cell) {
		if b := cell[i]; b < ' ' || b > '~' || b == ' ' && cell[i-1] == ' ' {
			return strings.Join(strings.Fields(norm.NFC.String(invisibles.Replace(width.Fold.String(cell)))), " ")
		}
	}
	return cell
}

var invisibles = strings.NewReplacer("\u2212", "-", "\u200B", "", byteOrderMark, "")
