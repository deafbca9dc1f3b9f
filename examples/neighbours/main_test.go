package main

import (
	"slices"
	"testing"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestTheWeightedRuleInterpolatesAndNearsBayes(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	if worst := slices.Max(slices.Concat(slices.Concat(r.weighted.train.Y, r.nearest.train.Y)...)); worst != 0 {
		t.Errorf("an interpolating rule has a training error of %v", worst)
	}
	if least := slices.Min(r.uniform.train.Last()); !(least >= 0.15) {
		t.Errorf("the uniform rule has a training error of %v, with a fifth of the labels wrong", least)
	}
	if means := r.weighted.test.Means(); r.bayes != 0.2 || !(means[3] <= 0.28 && means[0] >= means[3]+0.05) {
		t.Errorf("the test errors are %v, and the Bayes error %v", means, r.bayes)
	}
	// The nearest neighbour tends to 2p(1 − p), by Cover and Hart. Rows near the boundary add a little.
	if got, limit := r.nearest.test.Means()[3], 2*0.2*0.8; !testutil.Near(got, limit, 0.06) {
		t.Errorf("the nearest neighbour's test error is %v, and tends to %v", got, limit)
	}
}
