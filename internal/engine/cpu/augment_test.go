package cpu

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil/property"
)

// numberedImages are all the same image, whose numbers count from 1.
type numberedImages struct{}

func (numberedImages) Len() int              { return 1 << 20 }
func (numberedImages) Target(int, []float32) {}
func (numberedImages) Input(_ int, dst []float32) {
	for i := range dst {
		dst[i] = float32(i + 1)
	}
}

var augmentStream = random.New(3, "augment")

// gatherAt returns the images that an op gives for some rows at a step.
func gatherAt(op backend.GatherInputs, step int, rows []uint32) [][]float32 {
	device, size := New[float32](1), op.H*op.W*op.C
	defer device.Close()
	op.Source, op.Rows = numberedImages{}, buffer[uint32](rows)
	op.Draw = backend.Draw{Stream: augmentStream, Clock: buffer[uint32]{uint32(step), 0}}
	out := slices.Repeat([]float32{-99}, len(rows)*size)
	call[float32]{Backend: device, out: out}.gatherInputs(op)()
	return slices.Collect(slices.Chunk(out, size))
}

// padded returns a list with n more elements at each end: its reflection, or else a filling.
func padded[E any](list []E, n int, reflect bool, fill E) []E {
	before, after := slices.Repeat([]E{fill}, n), slices.Repeat([]E{fill}, n)
	if reflect {
		copy(before, list[1:])
		copy(after, list[len(list)-1-n:])
		slices.Reverse(before)
		slices.Reverse(after)
	}
	return slices.Concat(before, list, after)
}

// plainAugment pads each channel, crops it, mirrors it and blanks a square, one step after another.
func plainAugment(op backend.GatherInputs, top, left int, mirror bool, centre int) []float32 {
	image, out := make([]float32, op.H*op.W*op.C), make([]float32, op.H*op.W*op.C)
	numberedImages{}.Input(0, image)
	for c := range op.C {
		var fill float32
		if op.Fill != nil {
			fill = op.Fill[c]
		}
		var lines [][]float32
		for line := range slices.Chunk(image[c*op.H*op.W:][:op.H*op.W], op.W) {
			lines = append(lines, padded(line, op.Crop, op.Reflect, fill))
		}
		for y, line := range padded(lines, op.Crop, op.Reflect, slices.Repeat([]float32{fill}, len(lines[0])))[top:][:op.H] {
			line = slices.Clone(line[left:][:op.W])
			if mirror {
				slices.Reverse(line)
			}
			for x, value := range line {
				if inY, inX := y-centre/op.W+op.Cutout/2, x-centre%op.W+op.Cutout/2; min(inY, inX) < 0 || max(inY, inX) >= op.Cutout {
					out[(y*op.W+x)*op.C+c] = value
				}
			}
		}
	}
	return out
}

func countTo(n int) (rows []uint32) {
	for row := range uint32(n) {
		rows = append(rows, row)
	}
	return rows
}

func TestAugmentationAgreesWithItsPlainTwin(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		between := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
		op := backend.GatherInputs{H: between(1, 7), W: between(1, 7), C: between(1, 4), Reflect: between(0, 1) == 1, Flip: between(0, 1) == 1}
		op.Crop, op.Cutout = between(0, min(op.H, op.W)-1), between(0, max(op.H, op.W))
		if between(0, 1) == 1 {
			op.Fill = []float32{-1, -2, -3, -4}[:op.C]
		}
		step := between(1, 99)
		for i, got := range gatherAt(op, step, countTo(8)) {
			words := augmentStream.Block(uint64(step), uint32(i))
			among := func(word, n int) int { return int(float64(words[word]) / (1 << 32) * float64(n)) }
			want := plainAugment(op, among(0, 2*op.Crop+1), among(1, 2*op.Crop+1), op.Flip && among(2, 2) == 1, among(3, op.H*op.W))
			if !slices.Equal(got, want) {
				t.Fatalf("%+v gives %v, want %v", op, got, want)
			}
		}
	})
}

// Each of the 9 shifts, 2 flips and 20 places of a cutout gives another image.
func TestShiftsFlipsAndCutoutsAreUniformAndIndependent(t *testing.T) {
	const outcomes, each = 9 * 2 * 20, 50
	counts := map[string]float64{}
	for step := 1; step <= each; step++ {
		for _, image := range gatherAt(backend.GatherInputs{H: 4, W: 5, C: 1, Crop: 1, Reflect: true, Flip: true, Cutout: 1}, step, countTo(outcomes)) {
			counts[fmt.Sprint(image)]++
		}
	}
	chiSquared := 0.0
	for _, count := range counts {
		chiSquared += (count - each) * (count - each) / each
	}
	if p := (distuv.ChiSquared{K: outcomes - 1}).CDF(chiSquared); len(counts) != outcomes || !(p > 1e-4 && p < 1-1e-4) {
		t.Errorf("there are %d outcomes, want %d; χ² is %v", len(counts), outcomes, chiSquared)
	}
}

func TestAlternatingFlipsFollowTheRowAndTheEpoch(t *testing.T) {
	const rows, period = 4000, 3
	op := backend.GatherInputs{H: 1, W: 2, C: 1, Flip: true, FlipPeriod: period}
	first, mirrored := gatherAt(op, 1, countTo(rows)), 0
	for _, image := range first {
		mirrored += int(image[0]) - 1
	}
	if mirrored < rows/2-130 || mirrored > rows/2+130 { // four standard deviations
		t.Errorf("%d of %d images are mirrored in the first epoch", mirrored, rows)
	}
	for step := 1; step <= 4*period; step++ {
		source, order := random.New(0, "order").At(uint64(step)), make([]uint32, rows)
		random.Permute(&source, order)
		for i, image := range gatherAt(op, step, order) {
			if odd := (step-1)/period%2 == 1; slices.Equal(image, first[order[i]]) == odd {
				t.Fatalf("row %d is %v at step 1, and %v at step %d", order[i], first[order[i]], image, step)
			}
		}
	}
}
