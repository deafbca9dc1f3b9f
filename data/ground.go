package data

import (
	"iter"
	"slices"
)

// A ground is what a grey picture is drawn on, where that is plain to see.
type ground string

const (
	dark  ground = "dark"
	light ground = "light"
)

// borderMedian returns the median of the outermost pixels of a grey picture.
func borderMedian[T element](greys []T, width int) float64 {
	var border []T
	for i, v := range greys {
		if i < width || i >= len(greys)-width || i%width == 0 || i%width == width-1 {
			border = append(border, v)
		}
	}
	slices.Sort(border)
	return float64(border[len(border)/2])
}

// groundIn returns the ground of a grey picture. It goes by the median of the border, which must lie beyond both mid-grey and the picture's mean.
func groundIn(greys []float32, width int, white float64) ground {
	sum := 0.0
	for _, v := range greys {
		sum += float64(v)
	}
	switch edge, mean := borderMedian(greys, width), sum/float64(len(greys)); {
	case edge < min(mean, white/2):
		return dark
	case edge > max(mean, white/2):
		return light
	}
	return ""
}

// sampleOfImages gives the pixels of some of a corpus's images, evenly spaced, or none unless they are grey.
// Pictures from files are all given, so that what is learnt of them changes none when it is read again.
func sampleOfImages(c *corpus) iter.Seq[[]float32] {
	const sample = 1000
	return func(yield func([]float32) bool) {
		if c.white == 0 || len(c.shape) != 3 || c.shape[0] != 1 {
			return
		}
		all := c.inputs.len()
		n := min(all, sample)
		if c.drawn {
			n = all
		}
		for i := range n {
			if !yield(pixelsAt(c.inputs, i*all/n)) {
				return
			}
		}
	}
}

// pixelsAt returns one of some images of 8 or 16 bits.
func pixelsAt(images inputs, i int) []float32 {
	if bytes, ok := images.(grid[uint8]); ok {
		return converted[float32](bytes[i : i+1])[0]
	}
	return images.(grid[float32])[i]
}

// groundOf returns the ground that nine in ten of some grey images have, if none has the other.
func groundOf(c *corpus) ground {
	n, counts := 0, map[ground]int{}
	for pixels := range sampleOfImages(c) {
		n++
		counts[groundIn(pixels, c.shape[2], c.white)]++
	}
	switch {
	case n == 0:
	case 10*counts[dark] >= 9*n && counts[light] == 0:
		return dark
	case 10*counts[light] >= 9*n && counts[dark] == 0:
		return light
	}
	return ""
}
