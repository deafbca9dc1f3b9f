package table

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func repeating(text string) endless { return endless(strings.Repeat(text, 1<<12)) }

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
	for want, r := range map[string]io.Reader{
		"a line has more than 32,000,000 bytes": repeating("1,"),
		"zero bytes":                            repeating("\x00"),
		"not a text table":                      rand.NewChaCha8([32]byte{}),
		"the limit is 200 to 1":                 strings.NewReader(strings.Repeat(gzipped(strings.Repeat("0,0\n", 250_000)), 1000)),
	} {
		checkRefusal(t, want, 1, func() error { return unpack(io.Discard, r) })
	}
}

func TestTheMeterStopsAtEachLimit(t *testing.T) {
	for want, m := range map[string]meter{
		"4,000,000,000 bytes": {bytes: fileBytes.Most - 3},
		"100,000,000 rows":    {lines: 100_000_000},
		"500,000,000 cells":   {separators: [4]int64{1: Cells.Most}},
	} {
		checkRefusal(t, want, 1, func() error { _, err := m.Write([]byte("1;2\n")); return err })
	}
}

func TestLargeFilesAreMeasuredBeforeTheyAreKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "holes.csv")
	if err := os.WriteFile(path, []byte(repeating("1,2\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, largeFile+1); err != nil {
		t.Fatal(err)
	}
	checkRefusal(t, "a line has more than", 1, func() error { _, err := Open(path); return err })
}

func TestOversizedTextsAreRefused(t *testing.T) {
	rows := strings.Repeat("1,2\n", 300_000)
	for want, text := range map[string]string{
		"line 1 has more than 500,000 columns":          strings.Repeat("1;", 1_000_000) + "1\n",
		"the cell at line 2, column 2 has 1,200,000":    "a,b\n1,\"" + rows + "\"\n",
		"line 2, column 2: a quote is opened and never": "a,b\n1,\"" + rows,
		"line 7 has another number of cells":            strings.Repeat(strings.Repeat("1,", 2000)+"1\n", 6) + rows[:8] + strings.Repeat("\n", 3_000_000),
	} {
		checkRefusal(t, want, 80, func() error { _, err := read(text, Options{}); return err })
	}
}
