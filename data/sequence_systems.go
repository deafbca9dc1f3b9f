package data

import (
	"maps"
	"math"
	"slices"
)

// Products in this file are converted explicitly, as in scaling.go, and there are no
// transcendental functions. So every platform simulates the same bits.

// A system answers a row of steps with one number. A step is the input u, and then the
// scheduling signals.
type system struct {
	about      string
	scheduling int
	answer     func(row []float32) float64
}

const filterFormula = "y[t] = 1.5·y[t−1] − 0.7·y[t−2] + u[t]/4 + u[t−1]/8"

var systems = map[string]system{
	"lti": {about: "the last output of " + filterFormula, answer: func(row []float32) float64 {
		last, _ := filter(row)
		return last
	}},
	"wiener": {about: "the mean of |y|, where " + filterFormula, answer: func(row []float32) float64 {
		_, size := filter(row)
		return size
	}},
	"lpv": {
		about:      "the last Im z + p·Re z/2, where z′ = 4u − (1.5 + (2 + p)i)·z, and each step holds u and p, uniform on (−1, 1), for a time of 0.1",
		scheduling: 1, answer: oscillator,
	},
}

func systemNames() []string { return slices.Sorted(maps.Keys(systems)) }

// filter returns the last y of filterFormula, and the mean of |y|.
func filter(row []float32) (y, size float64) {
	var earlier, former float64 // y[t−2] and u[t−1]
	for _, x := range row {
		u := float64(x)
		y, earlier, former = float64(1.5*y)-float64(0.7*earlier)+float64(u/4)+float64(former/8), y, u
		size += math.Abs(y)
	}
	return y, size / float64(len(row))
}

// oscillator takes each step by its Taylor series, whose twelfth term is below 10⁻¹³ of the first.
func oscillator(row []float32) float64 {
	const step, damping, terms = 0.1, 1.5, 12
	var re, im, p float64
	for signals := range slices.Chunk(row, 2) {
		p = float64(signals[1])
		dRe, dIm, drive := re, im, float64(4*float64(signals[0]))
		for k := 1.0; k <= terms; k++ {
			dRe, dIm = float64((2+p)*dIm)-float64(damping*dRe)+drive, -float64((2+p)*dRe)-float64(damping*dIm)
			dRe = float64(dRe * (step / k))
			dIm = float64(dIm * (step / k))
			drive = 0
			re, im = re+dRe, im+dIm
		}
	}
	return im + float64(p*re/2)
}
