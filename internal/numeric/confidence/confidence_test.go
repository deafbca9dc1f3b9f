package confidence

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

func TestLimitsAreJustAboveThePeers(t *testing.T) {
	text, err := os.ReadFile("testdata/limits.json")
	if err != nil {
		t.Fatal(err)
	}
	var peer struct{ KL, Inverse, Binomial [][]float64 }
	if err := json.Unmarshal(text, &peer); err != nil || min(len(peer.KL), len(peer.Inverse), len(peer.Binomial)) == 0 {
		t.Fatal("the fixture cannot be read:", err)
	}
	for _, c := range peer.KL {
		if got := KL(c[0], c[1]); !testutil.NearRelative(got, c[2], 1e-12) {
			t.Errorf("KL(%v) = %v, want %v", c[:2], got, c[2])
		}
	}
	for _, c := range peer.Inverse {
		if got := KLInverse(c[0], c[1]); !(got >= c[2] && got <= c[2]*(1+1e-12)) {
			t.Errorf("KLInverse(%v) = %v, want just above %v", c[:2], got, c[2])
		}
	}
	for _, c := range peer.Binomial {
		if got := OccamUpper(int(c[0]), int(c[1]), c[2], c[3]); !(got >= c[4] && got <= c[4]*(1+1e-8)) {
			t.Errorf("OccamUpper(%v) = %v, want just above %v", c[:4], got, c[4])
		}
	}
}

// With c = (bits·ln 2 + ln(1/δ))/n, Chernoff's bound and its converse enclose the exact limit.
func TestExactLimitLiesBetweenChernoffs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		rows := 1 + random.IntN(50000)
		errors, bits := random.IntN(rows), float64(10+random.IntN(rows))
		n, nats := float64(rows), bits*math.Ln2-math.Log(0.035)
		low, high := KLInverse(float64(errors)/n, (nats-math.Log(n+1))/n), KLInverse(float64(errors)/n, nats/n)
		if got := OccamUpper(errors, rows, bits, 0.035); !(got >= low && got <= high+1e-9) {
			t.Errorf("%d of %d with %v bits: %v is outside [%v, %v]", errors, rows, bits, got, low, high)
		}
	}
}

func TestNonsenseGivesTheLimitThatAlwaysHolds(t *testing.T) {
	nan := math.NaN()
	for i, got := range []float64{
		KLInverse(nan, 0.1), KLInverse(0.1, nan), KLInverse(-0.1, 0.1), KLInverse(0.1, -1), KLInverse(1, 0.1),
		KLInverse(0.1, math.Inf(1)), BinomialUpper(0, 0, 0.1), BinomialUpper(5, 5, 0.1), BinomialUpper(-1, 5, 0.1),
		BinomialUpper(1, 5, 0), BinomialUpper(1, 5, nan), OccamUpper(1, 5, math.Inf(1), 0.1), OccamUpper(1, 5, -1, 0.1),
	} {
		if got != 1 {
			t.Errorf("case %d gives %v", i, got)
		}
	}
}

func TestBinomialQuantile(t *testing.T) {
	if got := BinomialQuantile(200, 0.035, 0.999); got != 16 {
		t.Errorf("got %d, want 16", got)
	}
}
