package main

import (
	"math"
	"testing"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestTwinsDriftApartAsTrainingConverges(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	for i, method := range methods {
		want := rate * (100/float64(method.batch) - 1) / (1 - method.momentum)
		if got := r[i]["noise_scale/sde"].Last()[0]; !testutil.Near(got, want, 1e-9) {
			t.Errorf("%s: the SDE's noise scale is %g, want %g", method.name, got, want)
		}
		for _, key := range []string{distance, "loss_gap"} {
			if means := r[i][key].Means(); !(means[1] > 2*math.Abs(means[0])) {
				t.Errorf("%s: %s went from %g to %g", method.name, key, means[0], means[1])
			}
		}
	}
	if plain, fast := r[0]["train_loss"].Means()[1], r[1]["train_loss"].Means()[1]; !(fast < plain/10) {
		t.Errorf("the loss is %g with momentum, and %g without", fast, plain)
	}
}
