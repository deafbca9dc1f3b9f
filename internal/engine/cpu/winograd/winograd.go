// Package winograd computes 3×3 convolutions and their gradients by Winograd's F(4×4, 3×3), which needs a
// quarter of the multiplications. Images are cut into tiles of 4×4 outputs. Each tile of each channel is
// transformed into 6×6 points, where the convolution is 36 matrix products over the channels.
//
// The tiles go through the transforms and the products a group at a time, so the transformed domain stays in
// the cache. Each function runs on one thread, on working memory of its own.
package winograd

import (
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// Suits reports whether a convolution can be computed here, and gains by it. That does not depend on the number
// of images, so an image has the same result in any batch.
func Suits(f ops.Filters) bool {
	const maxOffset = 1 << 30
	even := f.Left == f.Top && f.Bottom() == f.Top && f.Right() == f.Top
	return f.KH == 3 && f.KW == 3 && f.Contiguous() && f.Groups == 1 && even && f.Top <= 2 &&
		min(f.C, f.F) >= kernel.MaxBlockLanes && f.OH*f.OW >= 6 &&
		max(f.C*f.F, (f.W+64)*max(f.C, f.F)) < maxOffset/points
}

// Reversed returns the convolution that gives the gradient of another's input, when its filters are those
// of the other, rotated by 180° and transposed.
func Reversed(f ops.Filters) ops.Filters {
	f.H, f.W, f.C, f.OH, f.OW, f.F = f.OH, f.OW, f.F, f.H, f.W, f.C
	f.Top, f.Left = 2-f.Top, 2-f.Left
	return f
}

func ceil(a, b int) int { return (a + b - 1) / b }

// stripsInGroup returns how many of so many strips go into one batch of products. Each group goes through all the
// filters, so it is larger if they do not stay in the cache. Its number of tiles should leave little padding.
func stripsInGroup(f ops.Filters, strips, across int) int {
	tiles := 32
	if f.C*f.F > 128*128 {
		tiles = 64
	}
	used := func(n int) float64 { return float64(n*across) / float64(ceil(n*across, kernel.MaxBlockLanes)) }
	least := max(1, tiles/across)
	best := least
	for n := least + 1; n <= 2*least; n++ {
		if used(n) > 1.05*used(best) {
			best = n
		}
	}
	return min(best, strips)
}

// carve cuts n numbers from the front of working memory.
func carve(memory *[]float32, n int) []float32 {
	part := (*memory)[:n]
	*memory = (*memory)[n:]
	return part
}
