package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// A shape in the complex plane is made of copies of itself, one shrunk towards each anchor.
type shape struct {
	name    string
	shrink  float64
	anchors []complex128
}

var shapes = []shape{
	{"segment", 2, []complex128{0, 1}},
	{"Cantor dust", 3, []complex128{0, 1, 1i, 1 + 1i}},
	{"Sierpinski triangle", 2, []complex128{0, 1, cmplx.Rect(1, math.Pi/3)}},
	{"Sierpinski carpet", 3, []complex128{0, 0.5, 1, 0.5i, 1 + 0.5i, 1i, 0.5 + 1i, 1 + 1i}},
	{"square", 2, []complex128{0, 1, 1i, 1 + 1i}},
}

// dimension solves copies = shrink^d.
func (s shape) dimension() float64 { return math.Log(float64(len(s.anchors))) / math.Log(s.shrink) }

// sample draws n points, each in a random copy of a random copy and so on, and returns their distances.
func (s shape) sample(n int, random *rand.Rand) *mat.SymDense {
	points := make([]complex128, n)
	distances := mat.NewSymDense(n, nil)
	for i := range points {
		for range 40 {
			anchor := s.anchors[random.IntN(len(s.anchors))]
			points[i] = anchor + (points[i]-anchor)/complex(s.shrink, 0)
		}
		for j := range i {
			distances.SetSym(i, j, cmplx.Abs(points[i]-points[j]))
		}
	}
	return distances
}
