package main

import (
	"testing"

	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures/measuretest"
)

func TestTheMeasureKeepsTheContract(t *testing.T) {
	if err := measuretest.Check(t.Context(), participation{}); err != nil {
		t.Error(err)
	}
}

func TestTheRatioOfKnownClouds(t *testing.T) {
	for want, points := range map[float64][]float32{
		1:         {1, 2, 2, 4, 3, 6, 5, 10},    // a line
		2:         {6, 5, 4, 5, 5, 6, 5, 4},     // a cross round (5, 5)
		25.0 / 17: {1, 1, -1, -1, 2, -2, -2, 2}, // eigenvalues as 1 to 4, off the axes
	} {
		if got := ratio(points, 4); !testutil.Near(got, want, 1e-12) {
			t.Errorf("%v: got %v, want %v", points, got, want)
		}
	}
}

func TestEachLayerIsFollowedFromTheStart(t *testing.T) {
	res, _ := lessontest.Run(t, run)
	for _, layer := range []string{"relu1", "relu2", "relu3"} {
		line := lesson.History(res, "participation/"+layer, 0)
		if len(line.X) != 6 || line.X[0] != 0 || !(1 < line.Y[5] && line.Y[5] < 64) {
			t.Errorf("%s: %v at the steps %v", layer, line.Y, line.X)
		}
	}
}
