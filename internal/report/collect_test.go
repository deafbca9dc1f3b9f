package report

import (
	"testing"

	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
)

// FuzzPage checks that the data of a page are refused, or give a table with a full row for each run.
func FuzzPage(f *testing.F) {
	page := []byte(runPage(f, shortRun(measures.Value{Key: "path_norm", Undefined: "why not"}).write(f, f.TempDir())))
	f.Add(page[recordStart.FindIndex(page)[1]:])
	f.Add([]byte(`{"format":1,"of":"sweep","runs":[{"status":"finished"},{}],"keys":[{"key":"gap","name":"gap","numbers":[0.5,null]}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := recordIn(append([]byte("<script id=gengap-data>"), text...))
		if err != nil {
			return
		}
		var runs []runRecord
		var origins [][]figure.Cell
		for _, run := range r.Runs {
			runs, origins = append(runs, r.finalValues(run)), append(origins, make([]figure.Cell, 2))
		}
		table := newRecord("runs", runs).inFull(origins)
		for i := range r.Runs {
			if len(table.Rows[i]) != len(table.Columns) {
				t.Fatalf("row %d has %d cells under %q", i, len(table.Rows[i]), table.Columns)
			}
		}
	})
}
