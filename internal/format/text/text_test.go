package text

import (
	"errors"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct{ content, encoding string }{
		{"a\nż\n", UTF8},
		{"\uFEFFa\r\nż\r", UTF8},
		{"\uFEFFa\nż\n", "windows-1252"},
		{"\xff\xfea\x00\n\x00\x7c\x01\n\x00", UTF8},
		{"\x00a\x00\n\x01\x7c\x00\n", "utf-16be"},
		{"a\n\xbf\n", "Latin-2"},
	} {
		if got, err := Decode(c.content, c.encoding); got != "a\nż\n" || err != nil {
			t.Errorf("%q in %s gives %q, %v", c.content, c.encoding, got, err)
		}
	}
}

func TestALateAccentInAnotherEncodingIsRefused(t *testing.T) {
	_, err := Decode(strings.Repeat("1,2\n", 5000)+"\xbf\n", UTF8)
	if !errors.Is(err, ErrEncoding) || err.Error() != "line 5001 is not in the encoding utf-8" {
		t.Errorf("got %v", err)
	}
}
