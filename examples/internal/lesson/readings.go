package lesson

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// Readings holds a curve for each key, all against one setting.
type Readings map[string]Curve

// Add records the next seed's value of a key at x.
func (r Readings) Add(key string, x, y float64) {
	c := r[key]
	c.Add(x, y)
	r[key] = c
}

// AddValues records a measure's values at x. An undefined one is kept as NaN, which a table,
// a claim and a figure each report.
func (r Readings) AddValues(x float64, values ...measures.Value) {
	for _, v := range values {
		if v.Undefined != "" {
			v.Number = math.NaN()
		}
		r.Add(v.Key, x, v.Number)
	}
}

// Keep records every final value of a run at x.
func (r Readings) Keep(x float64, res *gengap.Result) {
	for _, record := range res.Values() {
		r.AddValues(x, record.Value)
	}
}

// Correlation returns, for each seed, Pearson's r of two keys along the setting.
func (r Readings) Correlation(a, b string) []float64 {
	bySeed := make([]float64, len(r[a].First()))
	for seed := range bySeed {
		var x, y []float64
		for i := range r[a].X {
			x, y = append(x, r[a].Y[i][seed]), append(y, r[b].Y[i][seed])
		}
		bySeed[seed] = stat.Correlation(x, y, nil)
	}
	return bySeed
}

// Tabulate prints the keys' means over seeds, with a row for each value of the setting.
// If there are names, the value i is written as names[i].
func (l *Lesson) Tabulate(setting string, names []string, r Readings, keys ...string) {
	lines := []string{setting + "\t" + strings.Join(keys, "\t")}
	for i, x := range r[keys[0]].X {
		line := fmt.Sprint(x)
		if names != nil {
			line = names[int(x)]
		}
		for _, key := range keys {
			if mean := stat.Mean(r[key].Y[i], nil); kernel.Finite(mean) {
				line += fmt.Sprintf("\t%.4g", mean)
			} else {
				line += "\tundefined"
			}
		}
		lines = append(lines, line)
	}
	table := tabwriter.NewWriter(l.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(table, strings.Join(lines, "\n"), "\n\n")
	_ = table.Flush()
}
