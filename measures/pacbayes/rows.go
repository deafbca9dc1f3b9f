package pacbayes

import (
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/internal/bound"
)

// labelled rows are a split of the data, or a part of one.
type labelled interface {
	backend.Source
	Label(row int) int
}

// independent returns the rows of a split that a bound counts: one of each group of copies.
func independent(split *data.Rows) labelled {
	if rows := bound.Rows(split); rows.Index != nil {
		return &chosen{rows} // a pointer, as back ends compare their sources
	}
	return split
}

type chosen struct{ measures.Rows }

func (c *chosen) Label(row int) int { return c.From.Label(c.At(row)) }

// baseline returns the fraction of some rows that are not in the commonest class of the training rows.
func (j *job) baseline(rows labelled) float64 {
	train := independent(j.Data.Train())
	sizes := make([]int, j.Data.Classes())
	for i := range train.Len() {
		sizes[train.Label(i)]++
	}
	commonest := slices.Index(sizes, slices.Max(sizes))
	wrong := 0
	for i := range rows.Len() {
		if rows.Label(i) != commonest {
			wrong++
		}
	}
	return float64(wrong) / float64(rows.Len())
}

// guessing returns what Result.Guessing holds.
func (j *job) guessing() float64 {
	if j.tested.Len() == 0 {
		return j.baseline(j.counted)
	}
	return min(j.baseline(j.counted), j.baseline(j.tested))
}
