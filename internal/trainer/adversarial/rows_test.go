package adversarial_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/internal/trainer/adversarial"
)

const (
	features = 40
	classes  = 4
)

// lopsided has no zero among its values, and half its rows in class 3.
func lopsided(t *testing.T, rows int) *data.Set {
	s := data.Slices{TestX: make([]float32, features), TestLabels: []int{0}}
	for i := range rows * features {
		s.TrainX = append(s.TrainX, float32(i+1))
	}
	for row := range rows {
		s.TrainLabels = append(s.TrainLabels, min(row%6, classes-1))
	}
	set, err := data.FromSlices(s, data.Options{Unscaled: true})
	plantest.Must(t, err)
	return set
}

func input(s backend.Source, row int) []float32 {
	x := make([]float32, features)
	s.Input(row, x)
	return x
}

func labels(s backend.Source) []float32 {
	all := make([]float32, s.Len())
	for row := range all {
		s.Target(row, all[row:])
	}
	return all
}

// checkCount allows a binomial count five standard deviations.
func checkCount(t *testing.T, what string, count, trials int, p float64) {
	t.Helper()
	if mean := float64(trials) * p; !testutil.Near(float64(count), mean, 5*math.Sqrt(mean*(1-p))) {
		t.Errorf("%s: %d of %d, where chance gives %.0f", what, count, trials, mean)
	}
}

func agreements(a, b []float32) (count int) {
	for i := range a {
		if a[i] == b[i] {
			count++
		}
	}
	return count
}

func TestPermutationKeepsInputsAndLabelCounts(t *testing.T) {
	set := lopsided(t, 600)
	rows, truth := adversarial.Permuted(set, 0), labels(set.Train())
	if !slices.Equal(slices.Sorted(slices.Values(labels(rows))), slices.Sorted(slices.Values(truth))) {
		t.Error("the label counts changed")
	}
	for row := range rows.Len() {
		if !slices.Equal(input(rows, row), input(set.Train(), row)) {
			t.Fatalf("row %d changed", row)
		}
	}
	const coincide = 3./36 + 1./4 // the sum of the classes' squared shares
	checkCount(t, "true labels", agreements(labels(rows), truth), 600, coincide)
	checkCount(t, "labels shared with another seed", agreements(labels(rows), labels(adversarial.Permuted(set, 1))), 600, coincide)
}

func TestCopiesZeroExactlyTheirShare(t *testing.T) {
	set := lopsided(t, 6)
	property.Check(t, func(t *rapid.T) {
		copies, share, seed := rapid.IntRange(1, 4).Draw(t, "copies"), rapid.Float64Range(0, 0.99).Draw(t, "share"), rapid.Uint64().Draw(t, "seed")
		rows, again := adversarial.Copies(set, copies, share, seed), adversarial.Copies(set, copies, share, seed)
		if rows.Len() != 6*copies || !slices.Equal(labels(rows), labels(again)) {
			t.Fatalf("the labels are %v, and then %v", labels(rows), labels(again))
		}
		for row := range rows.Len() {
			x := input(rows, row)
			zeros, kept := agreements(x, make([]float32, features)), agreements(x, input(set.Train(), row%6))
			if !testutil.Near(float64(zeros), share*features, 0.5) || zeros+kept != features {
				t.Fatalf("row %d has %d zeros and %d values of its original", row, zeros, kept)
			}
			if !slices.Equal(x, input(rows, row)) || !slices.Equal(x, input(again, row)) {
				t.Fatalf("row %d differs from call to call", row)
			}
		}
	})
}

func TestEachCopyHasZerosAndALabelOfItsOwn(t *testing.T) {
	const n = 4 * 300
	rows := adversarial.Copies(lopsided(t, 300), 4, 0.5, 0)
	patterns, zeroed := map[uint64]bool{}, make([]int, features)
	for row := range n {
		var pattern uint64
		for i, x := range input(rows, row) {
			if x == 0 {
				pattern |= 1 << i
				zeroed[i]++
			}
		}
		patterns[pattern] = true
	}
	if len(patterns) != n { // of 10¹¹ that could be drawn
		t.Errorf("%d rows have %d patterns of zeros", n, len(patterns))
	}
	for i, count := range zeroed {
		checkCount(t, fmt.Sprint("zeros in place ", i), count, n, 0.5)
	}
	all := labels(rows)
	for class := range classes {
		checkCount(t, fmt.Sprint("class ", class), agreements(all, slices.Repeat([]float32{float32(class)}, n)), n, 1./classes)
	}
	checkCount(t, "labels shared with the next copy", agreements(all[300:], all), n-300, 1./classes)
}
