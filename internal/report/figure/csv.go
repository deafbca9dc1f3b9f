package figure

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/gengap/gengap/internal/format/table"
)

// WriteCSV writes all the data, one row for each point, with nothing thinned or left out.
// The columns are series, mark, those that the marks use, named after the axes, and text if
// there is any. A category is written by name, and a NaN as an empty cell.
func (f Figure) WriteCSV(w io.Writer) error {
	all, err := f.series()
	if err != nil {
		return err
	}
	header, places := f.csvHeader(all)
	hasText := slices.ContainsFunc(all, func(s series) bool { return len(s.texts) > 0 })
	if hasText {
		header = append(header, "text")
	}
	out := csv.NewWriter(w)
	if err := out.Write(header); err != nil {
		return err
	}
	categories := [3][]string{alongX: f.X.Categories, alongY: f.Y.Categories}
	for _, s := range all {
		record := make([]string, len(header))
		record[0], record[1] = table.AsText(s.Label), s.kind
		for row := range s.rows {
			for _, c := range s.columns {
				record[places[c.slot()]] = csvValue(c.values[row], categories[c.along])
			}
			if len(s.texts) > 0 {
				record[len(record)-1] = table.AsText(s.texts[row])
			}
			if err := out.Write(record); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

// slot orders the columns that a file can have.
func (c column) slot() int { return int(c.along)*len(parts) + slices.Index(parts, c.part) }

// csvHeader returns distinct names for the columns of numbers, and each slot's place among them.
func (f Figure) csvHeader(all []series) (header []string, places map[int]int) {
	var slots []int
	for _, s := range all {
		for _, c := range s.columns {
			slots = append(slots, c.slot())
		}
	}
	slices.Sort(slots)
	labels, fallbacks := [3]string{f.X.Label, f.Y.Label, f.Gradient.Label}, [3]string{"x", "y", "value"}
	header, places = []string{"series", "mark"}, map[int]int{}
	for _, slot := range slices.Compact(slots) {
		along := slot / len(parts)
		name := table.AsText(cmp.Or(labels[along], fallbacks[along]))
		if part := parts[slot%len(parts)]; part != "" {
			name += " (" + part + ")"
		}
		for name == "text" || slices.Contains(header, name) {
			name += " (" + fallbacks[along] + ")"
		}
		places[slot], header = len(header), append(header, name)
	}
	return header, places
}

func csvValue(v float64, categories []string) string {
	switch whole := v == math.Trunc(v); {
	case math.IsNaN(v):
		return ""
	case math.IsInf(v, 1):
		return "Inf"
	case math.IsInf(v, -1):
		return table.AsText("-Inf")
	case whole && v >= 0 && v < float64(len(categories)):
		return table.AsText(categories[int(v)])
	case whole && math.Abs(v) < 1e15:
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
