package data

import (
	"math"
	"slices"
	"strconv"
)

// SourceTargets returns the targets of row i of a regression in the source's own units. Standardisation
// has rounded them, so each is the shortest decimal that would give the same number again: 2.5, not 2.5000002.
func (n *Encoded) SourceTargets(i int) []float32 {
	targets := slices.Clone(n.targets[i])
	n.Encoder.ToSourceUnits(targets)
	for j, y := range targets {
		for digits := 0; digits <= 9 && !math.IsNaN(float64(y)); digits++ {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(float64(y), 'g', max(digits, 1), 32), 32) // it reads all that is written
			if targets[j] = float32(short); digits == 0 {
				targets[j] = 0
			}
			if n.Encoder.encoding.encodeTargets([][]float32{targets})[0][j] == n.targets[i][j] {
				break
			}
		}
	}
	return targets
}
