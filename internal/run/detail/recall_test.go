package detail

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gengap/gengap/data"
)

// With a hundred classes there are more kinds of mistake than the matrix keeps.
func TestRecallsAgreeWithCounting(t *testing.T) {
	const rows = 6000
	for _, classes := range []int{3, 100} {
		random, s := rand.New(rand.NewPCG(1, 2)), data.Slices{TrainX: make([]float32, rows)}
		for row := range rows {
			s.TrainX[row] = float32(row)
			s.TrainLabels = append(s.TrainLabels, row%classes)
		}
		set := setOf(t, s)
		want, predictions := make([]Recall, classes), make([]int, set.Test().Len())
		for row := range predictions {
			predictions[row] = random.IntN(classes)
			truth := set.Test().Label(row)
			want[truth].Class = set.ClassNames()[truth]
			want[truth].Rows++
			if predictions[row] == truth {
				want[truth].Right++
			}
		}
		if got := Recalls(ConfusionOf(set, set.Test(), predictions)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
