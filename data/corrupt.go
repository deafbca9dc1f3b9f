package data

import (
	"cmp"
	"slices"

	"github.com/gengap/gengap/internal/random"
)

// A row's draws are indexed by its number in the corpus, so they are the same
// in every subset that holds it.

// noisyLabels returns the labels of some rows, with a fraction drawn at random.
// Each row draws a uniform number and a label, and the rows with the lowest numbers take their label.
// So the fraction is exact, and the rows that a lower noise changes are among those that a higher one does.
// A certificate needs independent rows, so if some are reserved, each row is changed or not by a draw of its own.
func noisyLabels(c *corpus, rows []int, o Options) []int {
	stream := random.New(o.Seed, "data/label-noise")
	lots, drawn := make([]uint64, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		source := stream.At(uint64(row))
		lots[i] = source.Uint64()
		drawn[i] = source.IntN(len(c.classes))
	}
	byLot := count(len(rows))
	slices.SortStableFunc(byLot, func(i, j int) int { return cmp.Compare(lots[i], lots[j]) })

	labels, share := gather(c.labels, rows), shareOf(len(rows), o.LabelNoise)
	for rank, i := range byLot {
		noisy := rank < share
		if o.Reserved > 0 {
			noisy = float64(lots[i]>>11) < o.LabelNoise*(1<<53)
		}
		if noisy {
			labels[i] = drawn[i]
		}
	}
	return labels
}

// pixelOrders returns the permutation of the pixels of each of some rows. A
// result is valid until the next call.
func pixelOrders(pixels int, rows []int, o Options) func(i int) []uint32 {
	stream := random.New(o.Seed, "data/"+string(o.Pixels)+"-pixels")
	order := make([]uint32, pixels)
	draw := func(step int) []uint32 {
		source := stream.At(uint64(step))
		random.Permute(&source, order)
		return order
	}
	if o.Pixels == RandomPixels {
		return func(i int) []uint32 { return draw(rows[i]) }
	}
	shared := draw(0)
	return func(int) []uint32 { return shared }
}
