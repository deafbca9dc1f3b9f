package testutil

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

const record = "GENGAP_TEST_STORE=1 go test -count=1 -run Promised ./internal/testutil/repotest ./cli"

// WantListed holds the code to a listing in the folder api, of what users may rely on; see
// docs/contributing.md. It fails if a line of the listing is not among those that hold now, or
// if one of those that the manual shows is not listed. With GENGAP_TEST_STORE set it adds the
// latter. It never takes a line out.
func WantListed(t testing.TB, path string, now, shown []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if broken := without(promised, now); broken != nil {
		t.Errorf("%s promises these, which are gone or changed; unless users gain by the break, and CHANGELOG.md gives the upgrade step, keep them:\n%s", path, strings.Join(broken, "\n"))
	}
	switch added := without(shown, promised); {
	case added == nil:
	case os.Getenv("GENGAP_TEST_STORE") == "" || t.Failed():
		t.Errorf("these are new in %s; to promise them, run\n\t%s\n%s", path, record, strings.Join(added, "\n"))
	default:
		all := slices.Sorted(slices.Values(append(promised, added...)))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// without returns the lines that are not among the others, sorted and each once.
func without(lines, others []string) (rest []string) {
	for _, line := range lines {
		if !slices.Contains(others, line) {
			rest = append(rest, line)
		}
	}
	slices.Sort(rest)
	return slices.Compact(rest)
}
