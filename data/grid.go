package data

import (
	"encoding/binary"
	"fmt"
	"hash"
	"math"
	"slices"
)

// inputs are rows of raw numbers: a grid of any element type.
type inputs interface {
	len() int
	pick(rows []int) inputs
	permute(places func(i int) []uint32) inputs
	moments(channels int) []moments
	digest(h hash.Hash)
	appendRow(buffer []byte, i int) []byte
}

// An element is a raw number. Bytes are pixels, and a NaN is a missing cell.
type element interface{ uint8 | float32 | float64 }

// A grid is rows of equal length. Grids share rows, so none is ever written to.
type grid[T element] [][]T

// newGrid cuts values into rows, without copying them.
func newGrid[T element](values []T, width int) grid[T] {
	return slices.AppendSeq(make(grid[T], 0, len(values)/width), slices.Chunk(values, width))
}

// converted returns a copy of some rows in another type.
func converted[To, From element](rows grid[From]) grid[To] {
	if len(rows) == 0 {
		return make(grid[To], 0)
	}
	copied := newGrid(make([]To, len(rows)*len(rows[0])), len(rows[0]))
	for i, row := range rows {
		for j, x := range row {
			copied[i][j] = To(x)
		}
	}
	return copied
}

func (g grid[T]) len() int { return len(g) }

func (g grid[T]) pick(rows []int) inputs { return grid[T](gather(g, rows)) }

// permute returns a copy in which place j of each channel of row i holds what
// was at places(i)[j].
func (g grid[T]) permute(places func(i int) []uint32) inputs {
	moved := make(grid[T], len(g))
	for i, row := range g {
		order := places(i)
		moved[i] = make([]T, 0, len(row))
		for channel := range slices.Chunk(row, len(order)) {
			for _, from := range order {
				moved[i] = append(moved[i], channel[from])
			}
		}
	}
	return moved
}

func (g grid[T]) digest(h hash.Hash) {
	buffer := fmt.Appendf(nil, "%d rows of %T", len(g), T(0))
	h.Write(buffer)
	for _, row := range g {
		buffer = appendBits(buffer[:0], row)
		h.Write(buffer)
	}
}

func (g grid[T]) appendRow(buffer []byte, i int) []byte { return appendBits(buffer, g[i]) }

// appendBits appends values in little-endian order.
func appendBits[T element](buffer []byte, values []T) []byte {
	if pixels, ok := any(values).([]uint8); ok {
		return append(buffer, pixels...)
	}
	for _, v := range values {
		buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(float64(v)))
	}
	return buffer
}

// gather returns the values at some places, or nil if there are no values.
func gather[T any](values []T, places []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
