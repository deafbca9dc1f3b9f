package data

import (
	"fmt"
	"math"
	"testing"
)

// largestInput returns that of the first feature, in size.
func largestInput(s *Set) (largest float64) {
	for _, row := range inputsOf(s, s.Train()) {
		largest = max(largest, math.Abs(float64(row[0])))
	}
	return largest
}

func alternating(a, b string) string {
	return tableOf("c,x,y", 20, func(i int) string { return fmt.Sprintf("%s,%d,%d.5", []string{a, b}[i%2], i*i, i) })
}

func TestRoundingIsNoFeature(t *testing.T) {
	for _, pair := range [][2]string{
		{"0.3", "0.30000000000000004"}, {"1", "0.999999999999999"}, {"0", "5.551115123125783e-17"},
		{"0.3", "0.30000001192092896"}, {"-3e20", "-3.0000000000000007e20"},
	} {
		s := must(loadText(t, alternating(pair[0], pair[1]), Options{}))
		if noted(t, s, "Constant"); !(largestInput(s) <= 1e-7) {
			t.Errorf("%v give an input of %g", pair, largestInput(s))
		}
	}
	for _, pair := range [][2]string{{"0.3", "0.3000001"}, {"1700000000000", "1700000000001"}, {"0", "1.6e-19"}, {"47.123456", "47.123457"}} {
		if got := largestInput(must(loadText(t, alternating(pair[0], pair[1]), Options{}))); !(got >= 0.9) {
			t.Errorf("%v give inputs of %g at most", pair, got)
		}
	}
	if got := largestInput(must(loadText(t, alternating("0.3", "0.30000000000000004"), Options{Version: 1}))); !(got >= 0.9) {
		t.Errorf("version 1 gives inputs of %g at most", got)
	}
	_, err := loadText(t, alternating("0.3", "0.30000000000000004"), Options{Target: "c"})
	refused(t, err, "nothing to learn")
}

func TestRoundingInFloat32IsNoFeature(t *testing.T) {
	next := math.Nextafter32(0.3, 1)
	s := must(FromSlices(Slices{TrainX: []float32{0.3, next, 0.3, next, next}, TrainLabels: []int{0, 1, 0, 1, 1}}, Options{}))
	if got := largestInput(s); !(got <= 1e-7) {
		t.Errorf("an input is %g", got)
	}
}
