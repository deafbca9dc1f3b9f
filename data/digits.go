package data

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/csv"
	"strconv"
	"sync"
)

// digitsFile is scikit-learn's copy of the test part of "Optical Recognition of
// Handwritten Digits", by E. Alpaydin and C. Kaynak, from the UCI Machine
// Learning Repository, under CC BY 4.0. A line holds 64 pixels and a label.
//
//go:embed digits.csv.gz
var digitsFile []byte

const digitsName = "digits"

// Digits returns the built-in set: 1,797 handwritten digits of 1×8×8 pixels, by
// E. Alpaydin and C. Kaynak (CC BY 4.0), a fifth of them for testing.
func Digits() *Set { return digits() }

var digits = sync.OnceValue(func() *Set {
	c := &corpus{name: digitsName, shape: []int{1, 8, 8}, white: 16, classes: numerals(10)}
	c.notef("Handwritten digits by E. Alpaydin and C. Kaynak, from the UCI Machine Learning Repository (CC BY 4.0).")
	var images grid[uint8]
	for _, record := range must(csv.NewReader(must(gzip.NewReader(bytes.NewReader(digitsFile)))).ReadAll()) {
		row := make([]uint8, len(record))
		for j, cell := range record {
			row[j] = uint8(must(strconv.ParseUint(cell, 10, 8)))
		}
		images = append(images, row[:64])
		c.labels = append(c.labels, int(row[64]))
	}
	c.inputs = images
	return must(prepare(c, c, Recipe{Source: digitsName}))
})

// must panics on an error. It is for the embedded file, which only a broken build could spoil.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
