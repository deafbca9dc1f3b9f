package rips_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/numeric/homology/rips"
)

// A fixture has points or the lower triangle of a matrix, and each peer's diagrams.
type fixture struct {
	Points [][]float64
	Lower  []float64
	Peers  map[string][2][][2]float64
}

func (f fixture) distances() *mat.SymDense {
	if f.Points != nil {
		return squaredDistances(f.Points)
	}
	return matrix(int(math.Sqrt(float64(2*len(f.Lower))))+1, func(a, b int) float64 { return f.Lower[a*(a-1)/2+b] })
}

func (f fixture) diagrams(peer string) rips.Diagrams {
	var bars [2][]rips.Bar
	for dimension, ends := range f.Peers[peer] {
		for _, end := range ends {
			bars[dimension] = append(bars[dimension], rips.Bar{Birth: end[0], Death: end[1]})
		}
	}
	return rips.Diagrams{H0: bars[0], H1: bars[1]}
}

func TestEqualsRipserAndGUDHI(t *testing.T) {
	content, err := os.ReadFile("testdata/peers.json")
	if err != nil {
		t.Fatal(err)
	}
	var fixtures map[string]fixture
	if err := json.Unmarshal(content, &fixtures); err != nil || len(fixtures) == 0 {
		t.Fatal("no fixtures:", err)
	}
	for name, f := range fixtures {
		t.Run(name, func(t *testing.T) {
			for _, threads := range []int{1, 2, 7} {
				check(t, f.distances(), threads, f.diagrams("Ripser"))
				check(t, f.distances(), threads, f.diagrams("GUDHI"))
			}
		})
	}
}
