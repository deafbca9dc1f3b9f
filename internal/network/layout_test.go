package network_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/testutil/property"
)

func counting(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(i)
	}
	return x
}

// side reaches beyond two vectors, and often gives 1.
var side = rapid.IntRange(1, 20)

func TestLayoutsRoundTripAndFollowTheirFormula(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var layout network.Layout
		for _, weight := range rapid.SliceOfN(rapid.Bool(), 1, 4).Draw(t, "weights") {
			out, in, taps := side.Draw(t, "out"), side.Draw(t, "in"), side.Draw(t, "taps")
			e := network.Entry{Shape: []int{out, in, taps}, Offset: layout.Size()}
			if weight {
				e.Out, e.In, e.Taps = out, in, taps
			}
			layout = append(layout, e)
		}
		flat := counting(layout.Size())
		torch := layout.ToTorch(flat)
		for _, e := range layout {
			for at, x := range e.Of(torch) {
				from := at
				if e.Out > 0 {
					out, in, tap := at/e.Taps/e.In, at/e.Taps%e.In, at%e.Taps
					from = (tap*e.In+in)*e.Out + out
				}
				if x != e.Of(flat)[from] {
					t.Fatalf("element %d of %+v is %v, want %v", at, e, x, e.Of(flat)[from])
				}
			}
		}
		if !slices.Equal(layout.FromTorch(torch), counting(layout.Size())) {
			t.Fatal("FromTorch does not undo ToTorch")
		}
	})
}

func TestRowsGetTheirChannelsFirst(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, h, w := side.Draw(t, "channels"), side.Draw(t, "height"), side.Draw(t, "width")
		torch := make([]float32, 2*c*h*w)
		network.RowsToTorch(torch, counting(len(torch)), []int{c, h, w})
		for at, x := range torch {
			row, channel, pixel := at/(c*h*w), at/(h*w)%c, at%(h*w)
			if want := (row*h*w+pixel)*c + channel; x != float32(want) {
				t.Fatalf("element %d is %v, want %d", at, x, want)
			}
		}
	})
}
