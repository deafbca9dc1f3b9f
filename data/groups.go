package data

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/gengap/gengap/internal/random"
)

// groups holds, for each row of a corpus, the number of the first row that it is a copy of, or else
// its own number. The nil value stands for a corpus without copies.
type groups []int

func (g groups) of(row int) int {
	if g == nil {
		return row
	}
	return g[row]
}

// deal puts some rows in a random order of their groups, with each group's rows together. It also
// returns where each group starts, and last the number of rows. Without copies it is a plain shuffle.
func (g groups) deal(rows []int, stream random.Stream) (dealt, starts []int) {
	if g == nil {
		return shuffled(rows, stream), count(len(rows) + 1)
	}
	var firsts []int
	sizes := make([]int, len(g))
	for _, row := range rows {
		sizes[g[row]]++
		if sizes[g[row]] == 1 {
			firsts = append(firsts, g[row])
		}
	}
	next := make([]int, len(g)) // for each group, the place of its next row
	starts = []int{0}
	for i, first := range shuffled(firsts, stream) {
		next[first] = starts[i]
		starts = append(starts, starts[i]+sizes[first])
	}
	dealt = make([]int, len(rows))
	for _, row := range rows {
		dealt[next[g[row]]] = row
		next[g[row]]++
	}
	return dealt, starts
}

// independent returns the places of the rows that a bound may count: one of each group, unless the
// group is among the rows that were seen. That one is drawn by lot. The first would not do,
// as copies may differ in their labels, and a source may be sorted by label.
func (g groups) independent(rows []int, seed uint64, seen ...[]int) []int {
	if g == nil {
		return nil
	}
	const undrawn, excluded = 0, -1
	chosen := make([]int, len(g)) // for each group, a place plus 1, or one of those two
	for _, row := range slices.Concat(seen...) {
		chosen[g[row]] = excluded
	}
	stream := random.New(seed, "data/copies")
	lot := func(row int) uint64 {
		source := stream.At(uint64(row))
		return source.Uint64()
	}
	for i, row := range rows {
		if held := chosen[g[row]]; held == undrawn || held != excluded && lot(row) < lot(rows[held-1]) {
			chosen[g[row]] = i + 1
		}
	}
	return slices.DeleteFunc(count(len(rows)), func(i int) bool { return chosen[g[rows[i]]] != i+1 })
}

// SourceRow returns the number of row i in the source, from 0. Rows that were left out for lack
// of a target are not counted, and a source's own test rows follow its training rows.
func (r *Rows) SourceRow(i int) int { return r.numbers[i] }

// Group returns a number that row i shares with its copies, in every split, and with no other row.
// Copies are rows whose inputs are equal where chance cannot explain it; docs/data.md has the rule.
func (r *Rows) Group(i int) int { return r.copies.of(r.numbers[i]) }

// Independent returns, in a new slice, the places of the rows that a bound may count as independent
// draws: one of each group of copies. It leaves out validation rows that copy a training row, and
// test rows that copy either. In a source without copies it is every row.
func (r *Rows) Independent() []int {
	if r.copies == nil {
		return count(r.Len())
	}
	return slices.Clone(r.independent)
}

// IndependentLen returns the length of [Rows.Independent], which is the n of a bound.
func (r *Rows) IndependentLen() int {
	if r.copies == nil {
		return r.Len()
	}
	return len(r.independent)
}

// Fingerprint returns 64 bits of the SHA-256 digest of row i's inputs as they were read, before any
// scaling or shuffling of pixels. It is the same on every platform, and for every seed and split.
func (r *Rows) Fingerprint(i int) uint64 {
	r.read()
	digest := sha256.Sum256(r.source.appendRow(nil, r.numbers[i]))
	return binary.LittleEndian.Uint64(digest[:])
}
