package sensitivity

import (
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

// An S of rank one is the worst case for probes. The plain root of the mean of
// four is then 6% too low.
func TestTheJackknifeLeavesLittleBias(t *testing.T) {
	const repeats = 200_000
	for _, features := range []int{2, 3, 16} {
		o := Operator{
			product:   func(_ int, _, direction, dst []float32) error { dst[0] = direction[0]; return nil },
			direction: make([]float32, features), image: make([]float32, 1),
		}
		random, mean := rand.New(rand.NewPCG(0, 0)), 0.0
		for range repeats {
			probes, err := o.Probe(0, Sum, 4, random)
			if err != nil {
				t.Fatal(err)
			}
			norm, _ := probes.Norm()
			mean += norm / repeats
		}
		if !testutil.Near(mean, 1, 0.01) {
			t.Errorf("with %d features a norm of 1 is estimated as %v", features, mean)
		}
	}
}
