package flatness

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/testutil"
)

func TestTheErrorOfDaviesBouldinMatchesItsSpreadOverSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, features := range []int{1, 20} {
		var numbers, errs []float64
		for range 400 {
			all, points := make(clusters, 4), make([][]float32, 300) // the last class has no rows
			for i := range points {
				for range features { // skewed, as activations are
					points[i] = append(points[i], float32(random.ExpFloat64()))
				}
				points[i][0] += []float32{0, 2, 7}[i%3]
			}
			pass := func(take func(*cluster, []float32)) {
				for i, point := range points {
					take(&all[i%3], point)
				}
			}
			pass((*cluster).add)
			pass((*cluster).scatter)
			numbers = append(numbers, all.index().Number)
			pass((*cluster).weigh)
			errs = append(errs, all.stdErr())
		}
		if got, want := stat.Mean(errs, nil), stat.StdDev(numbers, nil); !testutil.Near(got/want, 1, 0.15) {
			t.Errorf("with %d features the error is %.3g, and the spread %.3g", features, got, want)
		}
	}
}
