package pacbayes

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/numeric/confidence"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

func TestAgainstPyTorchAndSciPy(t *testing.T) {
	var reference struct {
		Divergences []struct {
			Q, P Gaussian
			KL   float64
		}
		Certificates []struct {
			Bound
			Want float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &reference); err != nil || len(reference.Certificates) == 0 {
		t.Fatal(err)
	}
	for _, c := range reference.Divergences {
		testutil.WantNear(t, "KL", KL(c.Q, c.P), c.KL, 1e-9*c.KL)
	}
	for _, c := range reference.Certificates {
		testutil.WantNear(t, "the certificate", c.Certificate(), c.Want, 1e-9)
	}
}

func TestKLOfFixedCoordinates(t *testing.T) {
	one := func(mean, sigma float32) Gaussian { return Gaussian{[]float32{mean}, []float32{sigma}} }
	if kl := KL(one(3, 0), one(3, 0)); kl != 0 {
		t.Errorf("a coordinate that both fix costs %v", kl)
	}
	nan := float32(math.NaN())
	for _, pair := range [][2]Gaussian{
		{one(3, 0), one(2, 0)}, {one(3, 0), one(3, 1)}, {one(3, 1), one(3, 0)}, {one(3, -1), one(3, -1)}, {one(3, nan), one(3, 1)}, {{}, one(3, 1)},
	} {
		if kl := KL(pair[0], pair[1]); !math.IsInf(kl, 1) {
			t.Errorf("KL%v is %v", pair, kl)
		}
	}
}

// Training weighs errors against KL by the certificate's own slopes.
func TestTheExchangeRate(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		b := Bound{Rows: rapid.IntRange(1000, 100_000).Draw(r, "m"), KL: rapid.Float64Range(1, 500).Draw(r, "kl"), Delta: 0.025}
		q, m := rapid.Float64Range(0.01, 0.5).Draw(r, "q"), float64(b.Rows)
		slope := func(rows, nats float64) float64 {
			const h = 1e-2
			return confidence.KLInverse(q+h*rows/m, b.complexity()+h*nats/m) - confidence.KLInverse(q-h*rows/m, b.complexity()-h*nats/m)
		}
		if got, want := b.natsPerError(q), slope(1, 0)/slope(0, 1); !testutil.Near(got/want, 1, 1e-4) {
			r.Errorf("got %v, want %v", got, want)
		}
	})
}
