package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

const byteOrderMark = "\uFEFF"

func isUTF16(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
}

// decode returns UTF-8 with no byte-order mark and no lone carriage return.
func (t *Table) decode(text, encoding string) (_ string, err error) {
	switch {
	case encoding != "":
		text, err = decodeAs(text, encoding)
	case isUTF16(text):
		text, _, err = transform.String(unicode.BOMOverride(transform.Nop), text)
	case !utf8.ValidString(text):
		t.notef("The text is not UTF-8, and was read as Windows-1252 (--encoding).")
		text, err = charmap.Windows1252.NewDecoder().String(strings.TrimPrefix(text, byteOrderMark))
	}
	if err != nil {
		return "", err
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, byteOrderMark), "\x1a") // DOS ends a file so
	if strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", fmt.Errorf("line %d holds a zero byte, so this is not a text table; if it is UTF-16, add --encoding utf-16le or utf-16be", lineAt(text, at))
	}
	return text, nil
}

func decodeAs(text, name string) (string, error) {
	encoding, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil {
		return "", errors.New("it must be an encoding's name, such as utf-8, utf-16le, windows-1250, macintosh or shift_jis")
	}
	decoded, _, err := transform.String(unicode.BOMOverride(encoding.NewDecoder()), text)
	if at := strings.IndexRune(decoded, utf8.RuneError); at >= 0 && !strings.Contains(text, string(utf8.RuneError)) {
		return "", fmt.Errorf("line %d is not in the encoding %s; give another with --encoding", lineAt(decoded, at), name)
	}
	return decoded, err
}

func lineAt(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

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
