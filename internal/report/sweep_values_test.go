package report

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func TestAColumnIsExactOrRoundedAsItSays(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x, digits := rapid.Float64().Draw(t, "x"), rapid.SampledFrom([]int{-1, 8, 5}).Draw(t, "digits")
		var got []*float64
		if err := json.Unmarshal(encoded([]float64{x, math.NaN(), 123456789}, digits), &got); err != nil {
			t.Fatal(err)
		}
		if miss := math.Abs(*got[0] - x); digits < 0 && miss != 0 || !(miss <= 5.001*math.Pow10(-digits)*math.Abs(x)+1e-323) || got[1] != nil || *got[2] != 123456789 {
			t.Fatalf("%v to %d digits is %v", x, digits, *got[0])
		}
	})
}

// collected returns a page's rows by their headings, and its notes.
func collected(t *testing.T, page string) (rows []map[string]string, notes string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	must(t, os.WriteFile(path, []byte(page), 0o666))
	c, err := Collect([]string{path})
	must(t, err)
	for _, cells := range c.Table.Rows {
		row := map[string]string{}
		for i, cell := range cells {
			if row[c.Table.Columns[i]] = cell.Text; cell.Numeric {
				row[c.Table.Columns[i]] = fmt.Sprint(cell.Value)
			}
		}
		rows = append(rows, row)
	}
	return rows, strings.Join(c.Notes, " ")
}

func TestASweepsValuesComeBackFromItsPage(t *testing.T) {
	points := gridPoints()
	for i, p := range points {
		p.run.evaluated(10, 0, float64(i+1)/70).put(10, measures.Value{Key: "near", Number: float64(i+1) / 7}, measures.Value{Key: "far", Number: float64(i%5+1) / 7})
	}
	points[1].run = nil
	points[2].run.put(10, measures.Value{Key: "near", Undefined: "why not"})
	dir := makeSweep(t, gridColumns, points)
	r, err := OfSweep(t.Context(), dir, settings.Extras{}, SweepOptions{})
	rows, notes := collected(t, pageOf(t, r, err))
	got := []string{rows[0]["near"], rows[0]["steps"], rows[1]["near"], rows[1]["steps"], rows[2]["near"], rows[2]["undefined"], rows[23]["lr"], notes}
	if want := []string{fmt.Sprint(1.0 / 7), "10", "", "", "", "near: why not", "0.1", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// With less and less room, a page rounds, and then gives up the keys that rank lowest.
	p := &sweepPage{}
	must(t, p.read(t.Context(), dir))
	must(t, p.analyse(t.Context()))
	seen := map[string]bool{}
	for room := 4500; room > 0; room -= 100 {
		p.Charts, err = p.newCharts()
		r := &Report{record: p.withoutValues(), sections: []section{{ID: "runs"}}}
		p.fit(r, room)
		page := pageOf(t, r, err)
		rows, notes := collected(t, page)
		if first := rows[0]; first["gap"] != fmt.Sprint(1.0/70) || first["near"] == "" && first["far"] != "" {
			t.Fatalf("in %d bytes, the first run is %v", room, first)
		}
		rounded, short := rows[0]["far"] != fmt.Sprint(1.0/7), rows[0]["far"] == "" || rows[0]["path_norm"] == ""
		for _, text := range []string{page, notes} {
			if strings.Contains(text, "values rounded to") != rounded || strings.Contains(text, "none for the last") != short {
				t.Fatalf("in %d bytes, the first run is %v, and the notes are %q", room, rows[0], notes)
			}
		}
		seen[fmt.Sprint(rounded, short)] = true
	}
	if len(seen) != 3 {
		t.Errorf("the pages were only %v", seen)
	}
}
