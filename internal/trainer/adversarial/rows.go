// Package adversarial makes bad starting weights, by fitting random labels.
package adversarial

import (
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/random"
)

// Rows are training rows with random labels. Row i is a copy of training row i mod n.
type Rows struct {
	from     *data.Rows
	labels   []int
	features int
	zeroed   int // how many values of each row are set to zero
	zeros    random.Stream
}

// Permuted returns the training rows with their labels shuffled (Tan et al. 2024).
func Permuted(set *data.Set, seed uint64) *Rows {
	source := random.New(seed, "adversarial/labels").At(0)
	labels := source.Perm(set.Train().Len())
	for i, row := range labels {
		labels[i] = set.Train().Label(row)
	}
	return &Rows{from: set.Train(), labels: labels}
}

// Copies repeats each training row. Each copy has a random label, and the given fraction of its values
// set to zero (Liu et al. 2020).
func Copies(set *data.Set, copies int, fraction float64, seed uint64) *Rows {
	source := random.New(seed, "adversarial/labels").At(0)
	labels := make([]int, copies*set.Train().Len())
	for i := range labels {
		labels[i] = source.IntN(set.Classes())
	}
	return &Rows{
		from: set.Train(), labels: labels, features: set.Features(),
		zeroed: int(math.Round(fraction * float64(set.Features()))), zeros: random.New(seed, "adversarial/zeros"),
	}
}

// Len implements backend.Source.
func (r *Rows) Len() int { return len(r.labels) }

// Target implements backend.Source.
func (r *Rows) Target(row int, dst []float32) { dst[0] = float32(r.labels[row]) }

// Input implements backend.Source. The zeros are drawn again each time, by
// Floyd's sampling, with NaN as the mark of a value already chosen.
func (r *Rows) Input(row int, dst []float32) {
	r.from.Input(row%r.from.Len(), dst)
	source := r.zeros.At(uint64(row))
	for last := r.features - r.zeroed; last < r.features; last++ {
		i := source.IntN(last + 1)
		if math.IsNaN(float64(dst[i])) {
			i = last
		}
		dst[i] = float32(math.NaN())
	}
	for i, x := range dst[:r.features] {
		if math.IsNaN(float64(x)) {
			dst[i] = 0
		}
	}
}
