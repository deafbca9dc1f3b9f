// Package lessontest runs an example in a test.
package lessontest

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap/examples/internal/lesson"
)

// Run takes an example in its small form with three seeds, and returns its results and what
// it printed. The example must draw a figure, and print no NaN.
func Run[R any](t *testing.T, run func(context.Context, *lesson.Lesson) (R, error)) (results R, printed string) {
	t.Helper()
	var out strings.Builder
	l := &lesson.Lesson{Seeds: 3, Small: true, Dir: t.TempDir(), Out: &out}
	results, err := run(t.Context(), l)
	t.Log("\n" + out.String())
	if err != nil {
		t.Fatal(err)
	}
	if pngs, _ := filepath.Glob(filepath.Join(l.Dir, "*.png")); len(pngs) == 0 {
		t.Error("no figure was drawn")
	}
	if strings.Contains(out.String(), "NaN") || strings.Contains(out.String(), "%!") {
		t.Error("something other than a number was printed")
	}
	return results, out.String()
}
