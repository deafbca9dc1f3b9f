package sweep

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/format/table"
	"github.com/gengap/gengap/internal/run/store"
)

// Collect writes results.csv from the runs' folders. Any process may call it at any time.
func (f Folder) Collect(ctx context.Context) (t *Table, err error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	unlock, err := f.await(ctx, "results")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if t, err = f.Read(); err != nil {
		return nil, err
	}
	return t, f.writeResults(t.writeCSV)
}

// A series is the values of one key that were taken with the same options.
type series struct{ heading, key, options string }

var (
	afterSettings = []string{"status", "reason", "steps_taken"}
	afterValues   = []string{"undefined", "seconds"}
)

// series gives a key a column for each set of options, and no heading that another column has.
func (t *Table) series() (all []series) {
	taken := slices.Concat([]string{"run"}, t.Columns, afterSettings, afterValues)
	variants := t.Variants()
	for _, key := range t.Keys {
		for _, options := range variants[key] {
			s := series{store.SeriesName(key, options, len(variants[key])), key, options}
			if slices.Contains(taken, key) {
				s.heading = fmt.Sprintf("%s[%s]", key, options)
			}
			all = append(all, s)
		}
	}
	return all
}

func (t *Table) writeCSV(w io.Writer) error {
	all := t.series()
	header := slices.Concat([]string{"run"}, t.Columns, afterSettings)
	for _, s := range all {
		header = append(header, table.AsText(s.heading))
	}
	records := [][]string{append(header, afterValues...)}
	for _, r := range t.Runs {
		records = append(records, t.record(r, all))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (t *Table) record(r Run, all []series) []string {
	cells, steps := []string{r.ID}, ""
	for _, name := range t.Columns {
		cells = append(cells, table.AsText(r.Settings[name]))
	}
	if r.Status == Finished || r.Steps > 0 {
		steps = strconv.Itoa(r.Steps)
	}
	cells = append(cells, string(r.Status), table.AsText(strings.ReplaceAll(r.Reason, "\n", "; ")), steps)
	var undefined []string
	for _, s := range all {
		switch v, ok := r.Values[s.key]; {
		case !ok || r.Variant(s.key) != s.options:
			cells = append(cells, "")
		case v.Undefined != "":
			cells = append(cells, "")
			undefined = append(undefined, s.key+": "+v.Undefined)
		default:
			cells = append(cells, strconv.FormatFloat(v.Number, 'g', -1, 64))
		}
	}
	return append(cells, table.AsText(strings.Join(undefined, " | ")), strconv.FormatFloat(r.Seconds, 'f', 2, 64))
}
