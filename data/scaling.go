package data

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

// Products in this file are converted explicitly, which keeps a compiler from
// fusing them into a sum and so changing the last bit on some platforms.

// moments are the mean and the population variance of the values that are
// present. Both are 0 if none is, and equal values have a variance of exactly 0.
// The least and the most are not taken of bytes.
type moments struct{ mean, variance, least, most float64 }

// moments returns the moments of each channel. A table's columns count as channels.
func (g grid[T]) moments(channels int) []moments {
	if pixels, ok := any(g).(grid[uint8]); ok {
		return pixelMoments(pixels, channels)
	}
	parts := make([][]moments, min(runtime.GOMAXPROCS(0), 8, channels))
	_ = parallel.For(context.Background(), len(parts), len(parts), func(_, i int) {
		from, to := parallel.Share(channels, 1, i, len(parts))
		parts[i] = g.someMoments(from, to, channels)
	})
	return slices.Concat(parts...)
}

// someMoments takes the moments of some consecutive channels by Welford's update, with the sum of squared deviations kept in variance.
func (g grid[T]) someMoments(from, to, channels int) []moments {
	all, counts := make([]moments, to-from), make([]float64, to-from)
	for _, row := range g {
		plane := len(row) / channels
		for c := range all {
			m := &all[c]
			for _, v := range row[(from+c)*plane:][:plane] {
				if x := float64(v); !math.IsNaN(x) {
					counts[c]++
					if counts[c] == 1 || x < m.least {
						m.least = x
					}
					if counts[c] == 1 || x > m.most {
						m.most = x
					}
					deviation := x - m.mean
					m.mean += deviation / counts[c]
					m.variance += float64(deviation * (x - m.mean))
				}
			}
		}
	}
	for c := range all {
		all[c].variance /= max(counts[c], 1)
	}
	return all
}

// pixelMoments sums in whole numbers, which is exact and much quicker.
func pixelMoments(g grid[uint8], channels int) []moments {
	all, plane := make([]moments, channels), len(g[0])/channels
	for c := range all {
		var sum, squares uint64
		for _, row := range g {
			for _, v := range row[c*plane:][:plane] {
				sum += uint64(v)
				squares += uint64(v) * uint64(v)
			}
		}
		n := float64(len(g)) * float64(plane)
		mean := float64(sum) / n
		all[c] = moments{mean: mean, variance: max(0, float64(squares)/n-float64(mean*mean))}
	}
	return all
}

// An affine map takes x to (x − Centre)/Spread, with Fill in place of a NaN.
type affine struct {
	Fill   float64 `json:"fill"`
	Centre float64 `json:"centre"`
	Spread float64 `json:"spread"`

	// Reach, if it is set, is the largest size of a result. Any that is larger is clipped to it.
	Reach *float64 `json:"reach,omitempty"`
}

func (a affine) apply(x float64) float32 {
	if math.IsNaN(x) {
		x = a.Fill
	}
	z := (x - a.Centre) / a.Spread
	if a.Reach != nil && math.Abs(z) > *a.Reach {
		z = math.Copysign(*a.Reach, z)
	}
	return float32(z)
}

// clipped returns the map of a table's column with a reach, given the column's moments in the training rows.
//
// A network extrapolates linearly, so one mistyped cell in a test row can outweigh the errors of all other rows.
// The reach is 6 standard deviations, or more if a training row lies further out, so it changes no training row.
// Of a constant column the network learns nothing, so there the reach is 0.
func (a affine) clipped(m moments) affine {
	const deviations = 6
	reach := 0.0
	if !differByRounding(m.least, m.most, false) {
		reach = max(deviations, (m.most-a.Centre)/a.Spread, (a.Centre-m.least)/a.Spread)
	}
	a.Reach = &reach
	return a
}

// A scaling turns raw rows into what the network sees.
type scaling struct {
	channels []affine
	features []affine // for floats: channels, repeated for each place
}

// fitScaling takes the statistics of the training rows. A channel that is
// constant there is centred only.
func fitScaling(c *corpus, train inputs, o Options) *scaling {
	_, single := train.(grid[float32])
	var channels []affine
	all := make([]moments, c.shape[0])
	if train.len() > 0 {
		all = train.moments(c.shape[0])
	}
	for _, m := range all {
		a := affine{Fill: m.mean, Spread: cmp.Or(c.white, 1)}
		switch {
		case c.tokensUnder(o) > 0:
			a = affine{Spread: 1}
		case o.Unscaled:
		case c.white == 0:
			a = m.standardisation(single, o.version1())
			if c.schema != nil && train.len() > 0 && !o.version1() {
				a = a.clipped(m)
			}
		case m.variance > 0: // pixels are whole numbers, which no rounding tells apart
			a.Centre, a.Spread = m.mean, math.Sqrt(m.variance)
		default:
			a.Centre = m.mean
		}
		channels = append(channels, a)
	}
	return newScaling(channels, c.shape, train)
}

// newScaling returns the scaling for rows of a shape, and of the same type as some others.
func newScaling(channels []affine, shape []int, like inputs) *scaling {
	s := &scaling{channels: channels}
	if _, bytes := like.(grid[uint8]); !bytes {
		for _, a := range channels {
			s.features = append(s.features, slices.Repeat([]affine{a}, product(shape[1:]))...)
		}
	}
	return s
}

// normalise takes each x of a row to (x − mean)/deviation, in float32 as torchvision does.
// Each list is empty, or has one number, or one for each channel.
func normalise(row []float32, mean, deviation []float64) {
	for j := range row {
		if len(mean) > 0 {
			row[j] -= float32(mean[j/(len(row)/len(mean))])
		}
		if len(deviation) > 0 {
			row[j] /= float32(deviation[j/(len(row)/len(deviation))])
		}
	}
}

func scalePixels(dst []float32, row []uint8, channels []affine) {
	touch(row)
	plane := len(row) / len(channels)
	for c, a := range channels {
		kernel.Pixels(dst[c*plane:], row[c*plane:][:plane], float32(a.Centre), float32(a.Spread))
	}
}

// touch reads a byte of each cache line. A shuffled row is seldom in cache, and
// this fetches its lines together instead of one after another.
//
//go:noinline
func touch(row []uint8) (bits uint8) {
	for i := 0; i < len(row); i += 64 {
		bits |= row[i]
	}
	return bits
}

// touchFirst reads the first byte of each of some rows.
//
//go:noinline
func touchFirst(pixels grid[uint8], rows []uint32) (bits uint8) {
	for _, i := range rows {
		bits |= pixels[i][0]
	}
	return bits
}

func scaleFloats[T float32 | float64](dst []float32, row []T, features []affine) {
	dst, features = dst[:len(row)], features[:len(row)]
	for j, x := range row {
		dst[j] = features[j].apply(float64(x))
	}
}
