package export

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/gengap/gengap/internal/format/table"
	"github.com/gengap/gengap/internal/run/store"
)

// metrics reads the log itself, as a Result's history is too large a copy of a long one.
func (j *job) metrics(_ context.Context, w io.Writer) (string, error) {
	run, err := store.ReadRun(store.Folder(j.run.Config.Dir))
	if err != nil {
		return "", err
	}
	table, count := csv.NewWriter(w), 0
	_ = table.Write([]string{"step", "key", "value", "std_err", "kind", "undefined", "options"}) // Error gives any
	for v := range run.WithLosses(0, run.History()) {
		if latest, _ := run.Latest(v.Key); latest.Step == v.Step && latest.Options != v.Options {
			continue // it was measured again with other options
		}
		if err := table.Write(cells(v)); err != nil {
			return "", err
		}
		count++
	}
	table.Flush()
	return fmt.Sprintf("%d values of steps up to %d", count, run.Steps), table.Error()
}

func cells(r store.Value) []string {
	bits := 64
	if r.Key == store.BatchLoss {
		bits = 32
	}
	var value, stdErr string
	if r.Undefined == "" {
		value = strconv.FormatFloat(r.Number, 'g', -1, bits)
	}
	if r.StdErr > 0 {
		stdErr = strconv.FormatFloat(r.StdErr, 'g', -1, 64)
	}
	return []string{strconv.Itoa(r.Step), table.AsText(r.Key), value, stdErr, table.AsText(r.Kind), table.AsText(r.Undefined), table.AsText(r.Options)}
}
