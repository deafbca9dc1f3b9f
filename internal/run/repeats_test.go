package run_test

import (
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
)

func TestARunSaysThatItsTestRowsWereTrainedOn(t *testing.T) {
	notes := func(s data.Slices) []string {
		return train(t, gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.MLP(2), Steps: 1}).Notes
	}
	measured := []float32{0.11, 1.7, 0.52, 2.3, 0.93, 0.4, 1.34, 3.1, 1.75, 0.8}
	same(t, "notes on copies", notes(data.Slices{
		TrainX: measured[:8], TrainLabels: []int{0, 1, 0, 1}, TestX: measured[4:], TestLabels: []int{0, 1, 0},
	}), []string{
		"Not all test rows are new: 2 of the 3 are copies of training or validation rows. That flatters the scores on the test rows; the bounds leave them out.",
	})

	// A drawn split keeps copies together, and rows of a few categories are no copies.
	for name, inputs := range map[string][]float32{"copies": measured, "categories": {0, 1, 1, 0, 1, 1, 0, 0, 2, 0}} {
		if got := notes(data.Slices{TrainX: slices.Repeat(inputs, 4), TrainLabels: slices.Repeat([]int{0, 1, 0, 1, 0}, 4)}); len(got) > 0 {
			t.Errorf("%s gave the notes %q", name, got)
		}
	}
}
