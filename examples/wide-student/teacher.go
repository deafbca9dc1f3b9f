package main

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/data"
)

const features, teacherWidth = 20, 10

// teach draws Gaussian inputs, and a teacher whose ReLU units add and subtract in turn.
// The targets are scaled to a variance of 1.
func teach(rows int, seed uint64) (*data.Set, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	gaussian := func() []float64 {
		v := make([]float64, features)
		for i := range v {
			v[i] = random.NormFloat64()
		}
		return v
	}
	units := make([][]float64, teacherWidth)
	for j := range units {
		units[j] = gaussian()
		floats.Scale(1/floats.Norm(units[j], 2), units[j])
	}
	var inputs, targets []float32
	y := make([]float64, rows+1000)
	for i := range y {
		x := gaussian()
		for j, unit := range units {
			y[i] += float64(1-j%2*2) * max(floats.Dot(unit, x), 0)
		}
		for _, value := range x {
			inputs = append(inputs, float32(value))
		}
	}
	sd := stat.StdDev(y, nil)
	for _, value := range y {
		targets = append(targets, float32(value/sd))
	}
	return data.FromSlices(data.Slices{
		TrainX: inputs[:rows*features], TrainY: targets[:rows], TestX: inputs[rows*features:], TestY: targets[rows:],
	}, data.Options{Unscaled: true})
}
