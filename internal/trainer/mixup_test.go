package trainer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gengap/gengap/internal/random"
)

func drawShares(alpha float64, n int) []float64 {
	shares := make([]float64, n)
	for step := range shares {
		source := random.New(1, "mixup").At(uint64(step))
		shares[step] = symmetricBeta(&source, alpha)
	}
	return shares
}

// By the inequality of Dvoretzky, Kiefer and Wolfowitz, the limit is passed with a probability below 10⁻⁴.
func TestMixupDrawsFromTheBetaLaw(t *testing.T) {
	const n = 40_000
	for _, alpha := range []float64{0.2, 0.5, 1, 2, 32, 1000} {
		shares, law, distance := drawShares(alpha, n), distuv.Beta{Alpha: alpha, Beta: alpha}, 0.0
		slices.Sort(shares)
		for i, share := range shares {
			distance = max(distance, math.Abs(law.CDF(share)-(float64(i)+0.5)/n))
		}
		if !(distance <= 2.25/math.Sqrt(n)) {
			t.Errorf("at α = %v the draws are %v from their law", alpha, distance)
		}
	}
}

func TestMixupAtExtremesMixesNothingOrHalves(t *testing.T) {
	for alpha, fromHalf := range map[float64]float64{5e-324: 0.5, 1e-12: 0.5, math.MaxFloat64: 0} {
		for _, share := range drawShares(alpha, 1000) {
			if math.Abs(share-0.5) != fromHalf {
				t.Fatalf("at α = %v, λ is %v", alpha, share)
			}
		}
	}
}
