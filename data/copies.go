package data

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
)

// This file decides whether rows with equal inputs are copies of one record, or separate
// records that agree by chance, as rows of a few categories do. Labels and targets have a say only
// where a table repeats heavily: an image that is listed twice is one image, whatever its two labels are.

const (
	// quarters is the number of runs into which a row's features are cut.
	quarters = 4
	// beyondChance is how many times more rows must repeat than chance accounts for. It leaves room
	// for columns that depend on each other: three answers and their sum reach about half of it.
	beyondChance = 50
	// fewCategories is the most distinct rows, and the largest code, of a plain list of categories.
	fewCategories = 64
	// A table holds replicates if it has so many rows for each distinct one, and so large a
	// fraction of its rows has another outcome than the first row with the same inputs.
	replicateRows, replicateDissent = 10, 0.1
)

// repetition says which of a corpus's rows have equal inputs.
type repetition struct {
	// equal holds, for each row, the number of the first row with the same inputs. It is nil if all differ.
	equal []int
	// copies is the same for the rows that are copies. It is nil if there are none.
	copies groups
}

// findRepetition reads every row once.
func findRepetition(c *corpus) repetition {
	parts := hashQuarters(c)
	equal := firstEqual(parts.sum(1<<quarters - 1))
	repeats := make([]bool, len(equal))
	for row, first := range equal {
		if first != row {
			repeats[first] = true
		}
	}
	if !slices.Contains(repeats, true) {
		return repetition{}
	}

	// A blank row, which holds one number throughout, is what any source gives when it has
	// nothing to record. It therefore repeats by nature.
	var distinct []int
	repeated := 0
	for row, first := range equal {
		if first != row {
			continue
		}
		distinct = append(distinct, row)
		repeats[row] = repeats[row] && !isBlank(c, row)
		if repeats[row] {
			repeated++
		}
	}
	if repeated == 0 || areFewCategories(c, distinct) || areReplicates(c, equal, len(distinct)) || chanceExplains(repeated, gather(parts, distinct)) {
		return repetition{equal: equal}
	}
	copies := count(len(equal))
	for row, first := range equal {
		if repeats[first] {
			copies[row] = first
		}
	}
	return repetition{equal, copies}
}

// chanceExplains reports whether it is plausible that some of the distinct rows repeat by chance.
//
// Rows that agree by chance come with near misses. Divide the features into two sides. Of all
// pairs of distinct rows, let a agree on one side, b on the other, and r on neither. If the sides
// were independent, a·b/r more pairs would agree on both. Each division of the quarters is tried, so
// that in one of them columns that depend on each other are likely to lie on the same side.
func chanceExplains(repeated int, distinct quarterHashes) bool {
	rows := float64(len(distinct))
	pairs, divisible := rows*(rows-1)/2, false
	for side := 1; side < 1<<(quarters-1); side++ {
		a, b := equalPairs(distinct.sum(side)), equalPairs(distinct.sum(1<<quarters-1-side))
		if a == pairs || b == pairs { // one side is constant
			continue
		}
		divisible = true
		if float64(repeated)*(pairs-a-b) <= beyondChance*a*b {
			return true
		}
	}
	return !divisible // a single column has no near misses to go by
}

// areFewCategories reports whether a table has few distinct rows, and fewer than two columns of
// measurements. Its columns may then be names of one category, which leave no near misses.
func areFewCategories(c *corpus, distinct []int) bool {
	if len(c.shape) > 1 || len(distinct) > fewCategories {
		return false
	}
	columns := make([][]float64, c.shape[0])
	for _, row := range distinct {
		for j, x := range numbersOf(c, row) {
			if !math.IsNaN(x) && !slices.Contains(columns[j], x) {
				columns[j] = append(columns[j], x)
			}
		}
	}
	isNoCode := func(x float64) bool { return x != math.Trunc(x) || math.Abs(x) > fewCategories }
	measured := 0
	for _, values := range columns {
		if len(values) > 2 && slices.ContainsFunc(values, isNoCode) {
			measured++
		}
	}
	return measured < 2
}

// areReplicates reports whether a table has many rows for each input, with outcomes of their own, as
// fifty animals at each dose have, or the sales of a few products. Copies would share their outcome.
func areReplicates(c *corpus, equal []int, distinct int) bool {
	if len(c.shape) > 1 || len(equal) < replicateRows*distinct {
		return false
	}
	dissenting := 0
	for row, first := range equal {
		if c.task() == Classify && c.labels[row] != c.labels[first] || c.task() == Regress && !slices.Equal(c.targets[row], c.targets[first]) {
			dissenting++
		}
	}
	return float64(dissenting) >= replicateDissent*float64(len(equal))
}

// numbersOf returns the raw numbers of a row.
func numbersOf(c *corpus, row int) []float64 {
	raw, numbers := c.inputs.appendRow(nil, row), make([]float64, product(c.shape))
	for j := range numbers {
		if len(raw) == 8*len(numbers) {
			numbers[j] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*j:]))
		} else {
			numbers[j] = float64(raw[j])
		}
	}
	return numbers
}

func isBlank(c *corpus, row int) bool {
	raw := c.inputs.appendRow(nil, row)
	width := len(raw) / product(c.shape)
	return bytes.Equal(raw[width:], raw[:len(raw)-width])
}

// quarterHashes holds, for each row, a hash of each quarter of its features.
type quarterHashes [][quarters]uint64

func hashQuarters(c *corpus) quarterHashes {
	var seeds [quarters]maphash.Seed
	for q := range seeds {
		seeds[q] = maphash.MakeSeed()
	}
	hashes, features := make(quarterHashes, c.inputs.len()), product(c.shape)
	var raw []byte
	for row := range hashes {
		raw = c.inputs.appendRow(raw[:0], row)
		width := len(raw) / features
		for q, seed := range seeds {
			hashes[row][q] = maphash.Bytes(seed, raw[q*features/quarters*width:(q+1)*features/quarters*width])
		}
	}
	return hashes
}

// sum returns, for each row, a hash of the quarters whose bits are set in a mask.
func (h quarterHashes) sum(mask int) []uint64 {
	sums := make([]uint64, len(h))
	for row := range h {
		for q, hash := range &h[row] {
			sums[row] += hash * uint64(mask>>q&1)
		}
	}
	return sums
}

// firstEqual returns, for each hash, the place of the first that equals it. The hashes are
// random already, so a table with linear probing takes a fraction of a map's time.
func firstEqual(hashes []uint64) []int {
	first := make([]int, len(hashes))
	slots := make([]uint32, 2<<bits.Len(uint(len(hashes)))) // each holds a place plus 1, or 0 if it is free
	mask := uint64(len(slots) - 1)
	for i, hash := range hashes {
		at := hash & mask
		for slots[at] != 0 && hashes[slots[at]-1] != hash {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at] = uint32(i + 1)
		}
		first[i] = int(slots[at] - 1)
	}
	return first
}

// equalPairs counts the pairs of places that hold the same hash.
func equalPairs(hashes []uint64) (pairs float64) {
	earlier := make([]int32, len(hashes))
	for _, first := range firstEqual(hashes) {
		pairs += float64(earlier[first])
		earlier[first]++
	}
	return pairs
}
