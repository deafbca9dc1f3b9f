// Package text turns the bytes of a text file into a string. Every reader of text calls it.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 names the default encoding.
const UTF8 = "utf-8"

// ErrEncoding is matched by the error for bytes that are not in the encoding that they are read in.
var ErrEncoding = errors.New("is not in the encoding")

// Decode returns the text of a file, with "\n" for every line ending. The encoding is named as for a
// web page, and a byte-order mark overrides it. Nothing is guessed, since a wrong guess would garble the text unnoticed.
func Decode(content, encoding string) (string, error) {
	known, err := htmlindex.Get(strings.Replace(strings.ToLower(encoding), "latin-", "latin", 1))
	if err != nil {
		return "", errors.New("it must be an encoding's name, such as utf-8, utf-16le, windows-1250, macintosh or shift_jis")
	}
	text := strings.TrimPrefix(content, "\uFEFF")
	if known != unicode.UTF8 || !utf8.ValidString(text) { // valid UTF-8 is not copied, which matters for a large table
		if text, _, err = transform.String(unicode.BOMOverride(known.NewDecoder()), content); err != nil {
			return "", err
		}
		if at := strings.IndexRune(text, utf8.RuneError); at >= 0 { // what a decoder writes for bytes that it cannot read
			return "", fmt.Errorf("line %d %w %s", LineAt(text, at), ErrEncoding, encoding)
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// LineAt returns the number, from 1, of the line that holds the byte at an offset.
func LineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
