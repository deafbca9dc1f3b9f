package run_test

import (
	"context"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// tableAt has every kind of column, and every length of number.
func tableAt(step int) measures.Detail {
	grey, coloured := image.NewGray(image.Rect(0, 0, 2, 3)), image.NewRGBA(image.Rect(0, 0, 1, 1))
	grey.SetGray(1, 2, color.Gray{Y: uint8(step)})
	coloured.SetRGBA(0, 0, color.RGBA{R: 1, G: 2, B: 3, A: 255})
	return measures.Detail{Name: "table", Note: "a note", Facts: map[string]float64{"step": float64(step)}, Columns: []measures.Column{
		{Name: "whole", Numbers: []float64{-33, 65535}}, {Name: "short", Numbers: []float64{0.5, -32}},
		{Name: "long", Numbers: []float64{0.1, -1e300}}, {Name: "large", Numbers: []float64{1<<40 + 1, 65536}},
		{Name: "text", Text: []string{"<script>", ""}}, {Name: "image", Images: []image.Image{grey, coloured}},
	}}
}

// tabled is a measure with a detail, unless it is bare.
type tabled struct{ Bare bool }

func (tabled) Name() string { return "tabled" }
func (m tabled) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	if m.Bare {
		return []measures.Value{{Key: "tabled"}}, nil
	}
	return []measures.Value{{Key: "tabled", Details: []measures.Detail{tableAt(v.Step())}}}, nil
}

func detailsIn(dir, key string) []measures.Detail {
	return must(store.ReadRun(store.Folder(dir))).Details(key)
}

func TestTheFolderKeepsTheLatestDetailAndTheLogNone(t *testing.T) {
	var sizes []int64
	for _, m := range []tabled{{}, {Bare: true}} {
		c := inFolder(t, plain())
		c.CheckpointEvery = 20
		res := train(t, c, hooks.Measure(hooks.EverySteps(1), measures.As("mine", custom{"tabled", m.Measure})))
		sizes = append(sizes, store.Folder(c.Dir).LogSize())
		if m.Bare {
			continue
		}
		res.Value("mine").Details[0].Columns[0].Numbers[0]++ // a copy
		for _, got := range [][]measures.Detail{res.Value("mine").Details, must(gengap.Open(t.Context(), c.Dir)).Value("mine").Details} {
			same(t, "details", got, []measures.Detail{tableAt(60)})
		}
	}
	if sizes[0] != sizes[1] {
		t.Errorf("the log has %d bytes with details, and %d without", sizes[0], sizes[1])
	}
}

func TestDetailsFollowTheLogAcrossAResume(t *testing.T) {
	c, stopAt := inFolder(t, plain()), 0
	c.CheckpointEvery = 10
	attempt := func(step int) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stopAt = step
		_, err := gengap.Train(ctx, c, hooks.Measure(hooks.Schedule{Steps: 25}, tabled{}), everyStep(func(e hooks.Event) error {
			if e.Step() == stopAt {
				cancel()
			}
			return nil
		}))
		if step > 0 {
			wantError(t, err, context.Canceled)
		} else {
			check(t, err)
		}
	}
	attempt(27)
	attempt(52)
	same(t, "details at step 52", detailsIn(c.Dir, "tabled"), []measures.Detail{tableAt(50)})

	check(t, store.Folder(c.Dir).Rewind(45)) // as if the later checkpoints were damaged
	attempt(47)
	same(t, "details of a value that the log has lost", detailsIn(c.Dir, "tabled"), []measures.Detail(nil))
	attempt(0)
	same(t, "details at the end", detailsIn(c.Dir, "tabled"), []measures.Detail{tableAt(60)})
}

func TestALaterMeasureReplacesOnlyItsOwnDetails(t *testing.T) {
	c := inFolder(t, plain())
	first := train(t, c)
	records := must(must(gengap.Open(t.Context(), c.Dir)).Measure(t.Context(), tabled{}))
	same(t, "returned", records[0].Details, []measures.Detail{tableAt(60)})
	must(first.Measure(t.Context(), calls{})) // which had not seen that
	same(t, "stored", detailsIn(c.Dir, "tabled"), records[0].Details)
	must(first.Measure(t.Context(), tabled{Bare: true}))
	if got := detailsIn(c.Dir, "tabled"); got != nil || len(detailsIn(c.Dir, "test_error")) == 0 {
		t.Errorf("a value without details has %+v, or test_error has lost its own", got)
	}
}

func TestARunOpensWithoutItsDetails(t *testing.T) {
	c := inFolder(t, plain())
	want, path := train(t, c), filepath.Join(c.Dir, "details.msgpack")
	check(t, os.Truncate(path, 100))
	if res := must(gengap.Open(t.Context(), c.Dir)); len(res.Notes) != 1 || !strings.Contains(res.Notes[0], "details") {
		t.Errorf("damaged details have the notes %q", res.Notes)
	}
	check(t, os.Remove(path))
	res := must(gengap.Open(t.Context(), c.Dir))
	same(t, "history", res.History(), want.History())
	if len(res.Notes) > 0 || res.Value("test_error").Details != nil {
		t.Errorf("got the notes %q and %+v", res.Notes, res.Value("test_error"))
	}
}

func TestABadDetailSaysWhyAndSpoilsNoValue(t *testing.T) {
	res, two := train(t, plain()), []float64{1, 2}
	half := measures.Detail{Columns: []measures.Column{{Text: []string{strings.Repeat("x", measures.MaxDetailBytes/2+1)}}}}
	for why, bad := range map[string]measures.Detail{
		"bytes":         half,
		"2 rows":        {Columns: []measures.Column{{Numbers: two[:1]}, {Numbers: two}}},
		"more than one": {Columns: []measures.Column{{Numbers: two, Text: []string{"a", "b"}}}},
		"a number":      {Columns: []measures.Column{{Numbers: []float64{math.NaN()}}}},
		"facts":         {Facts: map[string]float64{"slope": math.Inf(1)}},
		"panicked":      {Columns: []measures.Column{{Images: []image.Image{(*image.Gray)(nil)}}}},
		"nil":           {Columns: []measures.Column{{Images: []image.Image{nil}}}},
	} {
		records := must(res.Measure(t.Context(), custom{"m", func(context.Context, measures.View) ([]measures.Value, error) {
			return []measures.Value{{Key: "m", Details: []measures.Detail{half}}, {Key: "m/part", Number: 3, Details: []measures.Detail{bad}}}, nil
		}}))
		if got := records[1].Details[0]; records[0].Details[0].Columns == nil || records[1].Number != 3 || got.Columns != nil || !strings.Contains(got.Note, why) {
			t.Errorf("%s: got %.200v", why, got)
		}
	}
}

func TestAnUndefinedValueKeepsItsDetails(t *testing.T) {
	records := must(train(t, plain()).Measure(t.Context(), custom{"m", func(context.Context, measures.View) ([]measures.Value, error) {
		return []measures.Value{{Key: "m", Number: 3, Details: []measures.Detail{tableAt(1)}}}, measures.Undefined("no fit")
	}}))
	same(t, "the value", records[0].Value,
		measures.Value{Key: "m", Number: math.NaN(), Undefined: "no fit", Kind: measures.Plain, Details: []measures.Detail{tableAt(1)}})
}
