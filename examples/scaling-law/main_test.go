package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestErrorAndItsEstimatesFallWithTheRows(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	for name, c := range map[string]lesson.Curve{"test error": r.testError, "disagreement": r.disagreement, "conformal sets' size": r.setSize} {
		if means := c.Means(); !(means[0] >= 2*means[sizes-1]) {
			t.Errorf("the %s goes %v", name, means)
		}
	}
	for i, errors := range r.testError.Y {
		for seed, e := range errors {
			// Where two networks disagree, one at least is wrong.
			if split := r.disagreement.Y[i][seed]; !(split <= 2*e+1e-12) {
				t.Errorf("networks with a mean error of %v disagree on %v", e, split)
			}
		}
	}
	if coverage := stat.Mean(r.coverage.Means(), nil); !testutil.Near(coverage, 1-alpha, 0.02) {
		t.Errorf("the coverage is %v", coverage)
	}
	if r.law.Undefined != "" || r.law.Runs != 3*(sizes-1) {
		t.Errorf("the law is %+v", r.law)
	}
}

func TestTheLawDoesNotSeeTheLargestSize(t *testing.T) {
	var errors lesson.Curve
	for _, n := range []float64{10, 20, 40, 80, 160} {
		errors.Add(n, 2/math.Sqrt(n)+0.1)
	}
	errors.Add(1000, 0.9)
	law, err := fitLaw(t.Context(), errors)
	if err != nil || law.Undefined != "" {
		t.Fatal(err, law.Undefined)
	}
	if !(math.Abs(*law.A-2)+math.Abs(*law.B-0.5)+math.Abs(*law.C-0.1) <= 1e-5) {
		t.Errorf("got %v·n^−%v + %v", *law.A, *law.B, *law.C)
	}
}
