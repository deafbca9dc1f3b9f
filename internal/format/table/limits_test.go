package table

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

// checkRefusal fails unless a call ends in an error with some words, within so many megabytes of allocation.
func checkRefusal(t *testing.T, want string, megabytes uint64, call func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := call()
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
		t.Errorf("got %.500v, want a short error with %q", err, want)
	}
	if used := (after.TotalAlloc - before.TotalAlloc) / 1e6; used > megabytes {
		t.Errorf("%s: %d MB were allocated, want at most %d", want, used, megabytes)
	}
}

func TestOversizedStreamsAreRefusedEarly(t *testing.T) {
	checkRefusal(t, "not a text table", 1, func() error { _, err := Load(endless(make([]byte, 1<<12))); return err })
	bomb := strings.NewReader(strings.Repeat(gzipped(strings.Repeat("0,0\n", 250_000)), 1000))
	checkRefusal(t, "the limit is 200 to 1", 600, func() error { _, err := Load(bomb); return err })
}

func TestALargeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "holes.csv")
	if err := errors.Join(os.WriteFile(path, []byte("1,2\n"), 0o666), os.Truncate(path, fileBytes.Most+1)); err != nil {
		t.Fatal(err)
	}
	checkRefusal(t, "the limit is 4,000,000,000", 1, func() error { _, err := Open(path); return err })
}

func TestOversizedTextsAreRefused(t *testing.T) {
	rows := strings.Repeat("1,2\n", 300_000)
	for want, text := range map[string]string{
		"line 1 has more than 500,000 columns":       strings.Repeat("1;", 1_000_000) + "1\n",
		"the row at line 2 has more than 10,000,000": "a,b\n1,\"" + strings.Repeat(rows, 10) + "\"\n",
		"line 2, column 2: a quote is not closed":    "a,b\n1,\"" + rows,
		"line 7 has another number of cells":         strings.Repeat(strings.Repeat("1,", 2000)+"1\n", 6) + rows[:8] + strings.Repeat("\n", 3_000_000),
	} {
		checkRefusal(t, want, 400, func() error { _, err := read(text, Options{}); return err })
	}
}
