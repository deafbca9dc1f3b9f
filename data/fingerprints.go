package data

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// Fingerprints are hashes that tell whether a row of one set is also in another.
type Fingerprints struct{ Train, Validation, Test []uint64 }

// Fingerprints hashes each row's inputs as they are before standardisation and corruption. So a row has
// one fingerprint under any seed, labels and scaling, and in any file that has the same columns.
//
// Equal rows need two precautions. The k equal rows of a source get k fingerprints, of which training rows
// take the first and test rows the last, so that the splits of one set share none. And where chance
// alone makes rows equal, as with a few categories, an equal row of another source may well be a new
// one. There the hash takes in the whole source, and only that source's rows can match.
func (s *Set) Fingerprints() Fingerprints {
	if o := s.recipe.Options; o.Pixels != "" {
		o.Pixels = ""
		if plain, err := prepare(s.origin, s.read, Recipe{s.recipe.Source, o}); err == nil {
			s = plain
		}
	}
	unscaled := fitScaling(s.corpus, s.corpus.inputs.pick(nil), Options{Unscaled: true})
	contents := func(in inputs) []uint64 { return hashRows(&Rows{inputs: in, scaling: unscaled}, s.Features()) }

	var source uint64 // a sum, as the order of the rows must not count
	copies := map[uint64]uint64{}
	for _, content := range contents(s.corpus.inputs) {
		source += content
		copies[content]++
	}
	if !mayCoincide(&Rows{inputs: s.corpus.inputs, scaling: unscaled}, s.Features()) {
		source = 0
	}

	f := Fingerprints{contents(s.train.inputs), contents(s.validation.inputs), contents(s.test.inputs)}
	trained := map[uint64]uint64{}
	for i, content := range f.Train {
		f.Train[i] = hashNumbers(source, content, trained[content])
		trained[content]++
	}
	for _, held := range [][]uint64{f.Test, f.Validation} {
		for i, content := range held {
			copies[content]--
			held[i] = hashNumbers(source, content, copies[content])
		}
	}
	return f
}

func hashRows(rows *Rows, features int) []uint64 {
	hashes, row, bytes := make([]uint64, rows.Len()), make([]float32, features), make([]byte, 4*features)
	for i := range hashes {
		rows.Input(i, row)
		for j, x := range row {
			binary.LittleEndian.PutUint32(bytes[4*j:], math.Float32bits(x))
		}
		digest := sha256.Sum256(bytes)
		hashes[i] = binary.LittleEndian.Uint64(digest[:])
	}
	return hashes
}

func hashNumbers(numbers ...uint64) uint64 {
	var bytes []byte
	for _, number := range numbers {
		bytes = binary.LittleEndian.AppendUint64(bytes, number)
	}
	digest := sha256.Sum256(bytes)
	return binary.LittleEndian.Uint64(digest[:])
}

// mayCoincide reports whether some two rows would be equal with a probability above 1%, if the features
// were independent. The expected number of equal pairs is n(n − 1)/2 times, for each feature, the
// fraction of pairs that agree in it. Features are taken in blocks, as the first few usually settle it.
func mayCoincide(rows *Rows, features int) bool {
	const unlikely, block = 0.01, 64
	n := float64(rows.Len())
	pairs := n * (n - 1) / 2
	expected, row := pairs, make([]float32, features)
	for first := 0; first < features && expected > unlikely; first += block {
		counts, agreeing := make([]map[float32]int, min(block, features-first)), make([]float64, block)
		for j := range counts {
			counts[j] = map[float32]int{}
		}
		for i := range rows.Len() {
			rows.Input(i, row)
			for j, count := range counts {
				x := row[(features/2+first+j)%features] // from the middle, as an image's border is often blank
				agreeing[j] += float64(count[x])
				count[x]++
			}
		}
		for j := range counts {
			expected *= agreeing[j] / pairs
		}
	}
	return expected > unlikely
}
