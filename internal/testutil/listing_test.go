package testutil

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A spy notes failures in place of failing.
type spy struct {
	testing.TB
	said string
}

func (s *spy) Errorf(format string, args ...any) { s.said += fmt.Sprintf(format, args...) }
func (s *spy) Failed() bool                      { return s.said != "" }

func TestAListingOnlyGrows(t *testing.T) {
	for _, c := range []struct{ now, store, complaint, after string }{
		{now: "c a"},
		{now: "a", complaint: "keep them:\nc"},
		{now: "a b c", complaint: record + "\nb"},
		{now: "a b c b", store: "1", after: "a b c"},
		{now: "a changed", store: "1", complaint: "keep them:\nc"},
	} {
		t.Setenv("GENGAP_TEST_STORE", c.store)
		path, s := filepath.Join(t.TempDir(), "listing.txt"), &spy{TB: t}
		if err := os.WriteFile(path, []byte("a\r\nc\r\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		if WantListed(s, path, strings.Fields(c.now), strings.Fields(c.now)); s.Failed() != (c.complaint != "") || !strings.Contains(s.said, c.complaint) {
			t.Errorf("%+v: it said %q", c, s.said)
		}
		if c.after == "" {
			c.after = "a c"
		}
		if text, err := os.ReadFile(path); strings.Join(strings.Fields(string(text)), " ") != c.after {
			t.Errorf("%+v: the listing became %q (%v)", c, text, err)
		}
	}
}
