package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestItFindsTheFormulaOfTheRents(t *testing.T) {
	o, _ := lessontest.Run(t, func(ctx context.Context, l *lesson.Lesson) (outcome, error) { return run(ctx, l, "") })
	if got, want := float64(o.Outputs[0]), rent(70, 16, 3); !testutil.Near(got, want, noise) {
		t.Errorf("it predicts %v, and the formula gives %v", got, want)
	}
	if miss := o.Value("test_rmse").Number; !(0.8*noise < miss && miss < 1.5*noise) {
		t.Errorf("it misses by %v, and the noise is %v", miss, noise)
	}
}

func TestATableOfClasses(t *testing.T) {
	l := &lesson.Lesson{Source: filepath.Join(t.TempDir(), "fruit.csv"), Target: "fruit", Small: true, Dir: t.TempDir(), Out: io.Discard}
	table := "fruit,grams,colour\n" + strings.Repeat("apple,150,green\napple,170,red\ncherry,8,red\ncherry,6,black\n", 100)
	if err := os.WriteFile(l.Source, []byte(table), 0o644); err != nil {
		t.Fatal(err)
	}
	if o, err := run(t.Context(), l, "colour=red, grams=9"); err != nil || o.Class != "cherry" {
		t.Errorf("got %q and %v", o.Class, err)
	}
	for _, cells := range []string{"gram=9", "grams", "fruit=apple"} {
		if _, err := run(t.Context(), l, cells); !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), `["grams" "colour"]`) {
			t.Errorf("--row %s: got %v", cells, err)
		}
	}
}
