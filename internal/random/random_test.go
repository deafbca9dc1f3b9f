package random

import (
	"math"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

// The known answers published with Random123.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for _, c := range []struct {
		counter, want [4]uint32
		key           [2]uint32
	}{
		{want: [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{
			counter: [4]uint32{ones, ones, ones, ones}, key: [2]uint32{ones, ones},
			want: [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		},
		{
			counter: [4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, key: [2]uint32{0xa4093822, 0x299f31d0},
			want: [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		},
	} {
		if got := philox(c.counter, c.key); got != c.want {
			t.Errorf("philox(%x, %x) = %x, want %x", c.counter, c.key, got, c.want)
		}
	}
}

func TestEveryIndexChangesTheDraw(t *testing.T) {
	seen := map[[4]uint32]bool{}
	for _, seed := range []uint64{0, 1, 1 << 32} {
		for _, purpose := range []string{"a", "b"} {
			for _, step := range []uint64{0, 1, 1 << 32} {
				for block := range uint32(2) {
					seen[New(seed, purpose).Block(step, block)] = true
				}
			}
		}
	}
	if len(seen) != 3*2*3*2 {
		t.Errorf("only %d distinct blocks", len(seen))
	}
}

func TestPermutationsAreUniform(t *testing.T) {
	const trials = 24000
	counts := map[[4]int]float64{}
	for step := range uint64(trials) {
		source := New(1, "test").At(step)
		counts[[4]int(source.Perm(4))]++
	}
	chiSquare := 0.0
	for _, count := range counts {
		chiSquare += (count - 1000) * (count - 1000) / 1000
	}
	if len(counts) != 24 || !(chiSquare <= 49.7) { // the 99.9% point at 23 degrees of freedom
		t.Errorf("%d permutations, χ² = %.1f", len(counts), chiSquare)
	}
}

func TestNormalMoments(t *testing.T) {
	const n = 100000
	source := New(1, "test").At(0)
	var mean, square float64
	for range n {
		x := source.Normal()
		mean += x / n
		square += x * x / n
	}
	if !testutil.Near(mean, 0, 4/math.Sqrt(n)) || !testutil.Near(square, 1, 4*math.Sqrt(2.0/n)) {
		t.Errorf("mean %g, mean square %g", mean, square)
	}
}
