package data

import (
	"math"
	"testing"
)

func TestSlicesAreCopiedAndKeptInOrder(t *testing.T) {
	given := Slices{
		Shape:  []int{2},
		TrainX: []float32{1, 2, 3, 4}, TrainY: []float32{10, 20, 30, 40, 50, 60},
		TestX: []float32{5, 6}, TestY: []float32{70, 80, 90},
	}
	s := must(FromSlices(given, Options{Unscaled: true}))
	clear(given.TrainX)
	clear(given.TrainY)
	equal(t, [][]float32{{1, 2}, {3, 4}}, inputsOf(s, s.Train()))
	equal(t, [][]float32{{5, 6}}, inputsOf(s, s.Test()))
	equal(t, []int{0, 3, -1}, []int{s.Classes(), s.Outputs(), s.Train().Label(0)})
	equal(t, "", s.Recipe().Source)
	target := make([]float32, 3)
	must(s.With(Options{TargetUnit: 1})).Train().Target(1, target)
	equal(t, []float32{40, 50, 60}, target)
}

func TestTinySlicesAreSplit(t *testing.T) {
	for n, want := range map[int][]int{1: {1, 0, 0}, 2: {1, 0, 1}, 6: {5, 0, 1}} {
		equal(t, want, sizes(must(FromSlices(numbered(n, 2), Options{}))))
	}
}

func TestBadSlices(t *testing.T) {
	x, nan := []float32{1, 2, 3, 4}, float32(math.NaN())
	for words, s := range map[string]Slices{
		"either TrainLabels or TrainY": {TrainX: x},
		"TrainX is empty":              {TrainLabels: []int{0}},
		"do not make 3 equal rows":     {TrainX: x, TrainLabels: []int{0, 1, 0}},
		"not [2 2]":                    {Shape: []int{2, 2}, TrainX: x, TrainLabels: []int{0}},
		"not [0]":                      {Shape: []int{0}, TrainX: x, TrainLabels: []int{0}},
		"less than one row":            {Shape: []int{1 << 30, 1 << 30, 16}, TrainX: x, TrainLabels: []int{0}},
		"not whole rows":               {Shape: []int{3}, TrainX: x, TrainLabels: []int{0}},
		"0 test labels for 2 and 2":    {TrainX: x, TrainLabels: []int{0, 1}, TestX: x},
		"from -1 to 1":                 {TrainX: x, TrainLabels: []int{-1, 1}},
		"shared equally":               {Shape: []int{2}, TrainX: x, TrainY: []float32{1, 2, 3}},
		"TestY cannot":                 {TrainX: x, TrainLabels: []int{0}, TestY: x},
		"TestLabels cannot":            {TrainX: x, TrainY: x, TestLabels: []int{0}},
		"TrainX[1] is NaN":             {TrainX: []float32{0, nan}, TrainLabels: []int{0, 1}},
		"TrainY[0] is +Inf":            {TrainX: x, TrainY: []float32{float32(math.Inf(1))}},
	} {
		_, err := FromSlices(s, Options{})
		refused(t, err, words)
	}
}
