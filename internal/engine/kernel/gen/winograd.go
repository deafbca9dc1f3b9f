package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// points are where Winograd's F(4, 3) evaluates its polynomials, besides at infinity. These round
// less than the textbook's 0, ±1, ±2, and their products are exact in float32.
var points = []float64{0, 0.625, -0.625, 1.5, -1.5}

type matrix [][]float64

func (m matrix) transposed() matrix {
	t := make(matrix, len(m[0]))
	for _, row := range m {
		for j, x := range row {
			t[j] = append(t[j], x)
		}
	}
	return t
}

// powers returns the matrix that evaluates a polynomial of so many coefficients at each point, and
// at infinity, where its value is the leading coefficient.
func powers(coefficients int) (m matrix) {
	for _, p := range points {
		var row []float64
		for k := range coefficients {
			row = append(row, math.Pow(p, float64(k)))
		}
		m = append(m, row)
	}
	return append(m, append(make([]float64, coefficients-1), 1))
}

// vanishing returns the coefficients of Π(x − p), over all the points but one, lowest first.
func vanishing(except int) []float64 {
	c := append([]float64{1}, make([]float64, len(points))...)
	for i, p := range points {
		if i == except {
			continue
		}
		for k := len(c) - 1; k > 0; k-- {
			c[k] = c[k-1] - p*c[k]
		}
		c[0] *= -p
	}
	return c
}

// A transform is a kernel.Transform.
type transform struct {
	name string
	matrix
	relu bool
}

// transforms derives the matrices A, B and G by Lagrange's interpolation.
func transforms() []transform {
	a, g := powers(4), powers(3)
	var bT matrix
	for i := range len(points) + 1 {
		bT = append(bT, vanishing(i))
	}
	for i, p := range points {
		for j, q := range points {
			for k := 0; k < len(g[i]) && j != i; k++ {
				g[i][k] /= p - q
			}
		}
	}
	biased := append(slices.Clone(a), []float64{1, 1, 1, 1}).transposed()
	return []transform{
		{"FromInput", bT, false}, {"FromFilter", g, false}, {"FromOutput", a, false},
		{"ToFilter", g.transposed(), false}, {"ToOutput", a.transposed(), false},
		{"ToBiased", biased, false}, {"ToReLU", biased, true},
	}
}

// A coefficient multiplies one of a transform's inputs.
type coefficient struct {
	input int
	value float32
}

// terms returns the nonzero coefficients of an output, in the order in which they are summed. The last
// that is 1 comes first, as it needs no multiplication.
func (t transform) terms(output int) (terms []coefficient) {
	for input, x := range t.matrix[output] {
		if c := (coefficient{input, float32(x)}); x == 1 {
			terms = slices.Insert(terms, 0, c)
		} else if x != 0 {
			terms = append(terms, c)
		}
	}
	return terms
}

// magnitudes returns the distinct sizes of the coefficients, other than 0 and 1.
func (t transform) magnitudes() (sizes []float32) {
	for _, x := range slices.Concat(t.matrix...) {
		if size := float32(math.Abs(x)); size != 0 && size != 1 && !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

const (
	passSignature  = "func(dst, src [7]*float32, at *[2]int32, n int)"
	batchSignature = "func(c, a, b *float32, at *[3]int32, n, depth, cBlock, aBlock, bBlock, accumulate int, ahead [2]*float32, pace [2]int)"
)

// blockRows returns the height of a tile that is so many blocks wide. It is kernel's function of that name.
func blockRows(lanes, blocks int) int { return lanes / min(blocks, 2) }

// listWinograd declares a winogradSet. It has each kernel written by a function that returns its name.
func listWinograd(name string, lanes int, pass func(transform) string, batch func(blocks int, transposed bool) string) string {
	var list strings.Builder
	fmt.Fprintf(&list, "\nvar winograd%s = winogradSet{lanes: %d, passes: [transformCount]passFunc{\n", name, lanes)
	for _, t := range transforms() {
		fmt.Fprintf(&list, "%s: %s,\n", t.name, pass(t))
	}
	list.WriteString("}, batches: [3][2]batchFunc{\n")
	for blocks := 1; blocks <= 3; blocks++ {
		fmt.Fprintf(&list, "{%s, %s},\n", batch(blocks, false), batch(blocks, true))
	}
	return list.String() + "}}\n"
}

func batchName(blocks int, transposed bool) string {
	if transposed {
		return fmt.Sprint("batchTransposed", blocks)
	}
	return fmt.Sprint("batch", blocks)
}

// writeTransformMatrices writes the matrices for the kernels' twin in Go.
func writeTransformMatrices() {
	var list strings.Builder
	list.WriteString("\nvar transformMatrices = [transformCount][][]float64{\n")
	for _, t := range transforms() {
		fmt.Fprintf(&list, "%s: {\n", t.name)
		for _, row := range t.matrix {
			fmt.Fprintf(&list, "%s,\n", strings.TrimPrefix(fmt.Sprintf("%#v", row), "[]float64"))
		}
		list.WriteString("},\n")
	}
	writeGo("transform_matrices.go", list.String()+"}\n")
}
