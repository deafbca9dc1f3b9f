package catalog

import (
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

// A sample of rows biases these measures by more than its standard error says.
func TestMeasuresThatASampleBiasesTakeEveryRow(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), data.Slices{Shape: []int{2}}
	for range 2 * measures.DefaultRows {
		s.TrainX, s.TrainLabels = append(s.TrainX, random.Float32(), random.Float32()), append(s.TrainLabels, random.IntN(3))
	}
	set, err := data.FromSlices(s, data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.MLP(4), Steps: 5, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	for usual, exact := range map[measures.Measure]measures.Measure{
		norms.FisherRao{}:              norms.FisherRao{Rows: measures.All},
		flatness.DaviesBouldin{}:       flatness.DaviesBouldin{Rows: measures.All},
		trajectory.NoiseScale{}:        trajectory.NoiseScale{Rows: measures.All},
		trajectory.WorstGap{Window: 3}: trajectory.WorstGap{Window: 3, Rows: measures.All},
	} {
		if _, err := res.Measure(t.Context(), usual, measures.As("exact", exact)); err != nil {
			t.Fatal(err)
		}
		if got, want := res.Value(usual.Name()), res.Value("exact"); got.Number != want.Number || got.StdErr != 0 || got.Options != want.Options {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
