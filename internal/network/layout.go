package network

import (
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/random"
)

// An Entry is one named array within a flat vector.
type Entry struct {
	Name   string
	Shape  []int // as PyTorch has it
	Offset int

	// A weight is [Out, In, Taps] in PyTorch, and [Taps, In, Out] here, which suits
	// images with their channels last. Out is 0 for an array that lies alike in both.
	Out, In, Taps int

	// How it starts: at random if FanIn is set, and otherwise at Start.
	FanIn, FanOut int
	Bias          bool
	Start         float64
	// Draw, if set, gives each element instead, whatever the scheme and its scale.
	Draw func(i int, source *random.Source) float64
}

// Size returns the number of elements.
func (e Entry) Size() int { return ops.Size(e.Shape) }

// Layer returns the name up to its last dot.
func (e Entry) Layer() string {
	if i := strings.LastIndexByte(e.Name, '.'); i >= 0 {
		return e.Name[:i]
	}
	return e.Name
}

// Of returns the entry's part of a flat vector.
func (e Entry) Of(flat []float32) []float32 { return flat[e.Offset:][:e.Size():e.Size()] }

// A Layout lists the entries of a flat vector in order.
type Layout []Entry

// Size returns the length of the vector.
func (l Layout) Size() int {
	if len(l) == 0 {
		return 0
	}
	return l[len(l)-1].Offset + l[len(l)-1].Size()
}

// Index returns the place of a name, or −1.
func (l Layout) Index(name string) int {
	return slices.IndexFunc(l, func(e Entry) bool { return e.Name == name })
}

// ToTorch returns a copy of the vector with each entry in PyTorch's order.
func (l Layout) ToTorch(flat []float32) []float32 {
	torch := limit.Make[float32](len(flat))
	l.CopyToTorch(torch, flat)
	return torch
}

// CopyToTorch is ToTorch into a given vector.
func (l Layout) CopyToTorch(torch, flat []float32) {
	for _, e := range l {
		reverseAxes(e.Of(torch), e.Of(flat), e.Taps, e.In, e.Out)
	}
}

// FromTorch undoes ToTorch.
func (l Layout) FromTorch(torch []float32) []float32 {
	flat := limit.Make[float32](len(torch))
	l.CopyFromTorch(flat, torch)
	return flat
}

// CopyFromTorch is FromTorch into a given vector.
func (l Layout) CopyFromTorch(flat, torch []float32) {
	for _, e := range l {
		reverseAxes(e.Of(flat), e.Of(torch), e.Out, e.In, e.Taps)
	}
}

// reverseAxes turns [a, b, c] into [c, b, a], and copies an array that has no such axes.
func reverseAxes(dst, src []float32, a, b, c int) {
	if b == 0 {
		copy(dst, src)
		return
	}
	if a == 1 || c == 1 { // a matrix
		rows, cols := b, c
		if c == 1 {
			rows, cols = a, b
		}
		kernel.Transpose(kernel.RowMajor(dst, cols, rows), kernel.RowMajor(src, rows, cols))
		return
	}
	for j := range b {
		to, from := kernel.RowMajor(dst, c, b*a), kernel.RowMajor(src, a, b*c)
		kernel.Transpose(to.Slice(0, c, j*a, (j+1)*a), from.Slice(0, a, j*c, (j+1)*c))
	}
}

// RowsToTorch copies rows of a node's values to dst, with their channels first.
// shape is that of one row in PyTorch.
func RowsToTorch(dst, src []float32, shape []int) {
	if len(shape) != 3 {
		copy(dst, src)
		return
	}
	channels, pixels := shape[0], shape[1]*shape[2]
	for at := 0; at < len(src); at += channels * pixels {
		kernel.Transpose(kernel.RowMajor(dst[at:], channels, pixels), kernel.RowMajor(src[at:], pixels, channels))
	}
}

// rowsFromTorch returns rows with their channels last. That is src itself if nothing has to move.
func rowsFromTorch(src []float32, shape []int) []float32 {
	if len(shape) != 3 || shape[0] == 1 {
		return src
	}
	dst := make([]float32, len(src))
	RowsToTorch(dst, src, []int{shape[1] * shape[2], shape[0], 1}) // the same transposition, the other way
	return dst
}

// WidestFanIn returns the most inputs that any unit has.
func (l Layout) WidestFanIn() (widest int) {
	for _, e := range l {
		widest = max(widest, e.FanIn)
	}
	return widest
}
