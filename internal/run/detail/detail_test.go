package detail

import (
	"cmp"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func TestRankedKeepsTheLargestAndSpansTheRest(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		items, most := rapid.SliceOfN(rapid.Float64Range(0, 9), 1, 60).Draw(t, "items"), rapid.IntRange(4, 30).Draw(t, "most")
		kept, ranks := Ranked(items, most, func(x float64) float64 { return x })
		slices.Sort(items)
		if len(kept) != min(most, len(items)) || ranks.Numbers[len(kept)-1] != float64(len(items)) {
			t.Fatalf("the ranks are %v", ranks.Numbers)
		}
		for i, rank := range ranks.Numbers {
			if kept[i] != items[len(items)-int(rank)] || i > 0 && !(rank > ranks.Numbers[i-1]) || i < most/4 && rank != float64(i+1) {
				t.Fatalf("kept %v at the ranks %v", kept, ranks.Numbers)
			}
		}
	})
}

func TestHighestAgreesWithSorting(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		losses := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 1, 2, 3, 9}), 0, 40).Draw(t, "losses")
		var want []int
		for row := range losses {
			want = append(want, row)
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(losses[b], losses[a]) })
		if got := Highest(losses); !slices.Equal(got, want[:min(len(want), worstRows)]) {
			t.Fatalf("got %v, want the start of %v", got, want)
		}
	})
}

func setOf(t *testing.T, s data.Slices) *data.Set {
	t.Helper()
	s.TestX, s.TestLabels = s.TrainX, s.TrainLabels
	set, err := data.FromSlices(s, data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestManyClassesStaySmall(t *testing.T) {
	const rows, classes = 12000, 3000
	random, s, predictions := rand.New(rand.NewPCG(0, 0)), data.Slices{TrainX: make([]float32, rows)}, make([]int, rows)
	for row := range rows {
		s.TrainLabels, predictions[row] = append(s.TrainLabels, row%classes), (row+1+random.IntN(classes-1))%classes
		if row%classes == classes-1 {
			predictions[row] = 7
		}
	}
	set := setOf(t, s)
	details := ConfusionOf(set, set.Test(), predictions)
	confusion, counts := details[0], details[0].Column("rows").Numbers
	top := floats.MaxIdx(counts)
	if len(counts) != mostCells || details[1].Columns[0].Len() > 2*mostCells || confusion.Facts["wrong"] != rows || confusion.Note == "" ||
		counts[top] != 4 || confusion.Column("true").Numbers[top] != classes-1 || confusion.Column("predicted").Numbers[top] != 7 {
		t.Errorf("%d cells, the fullest with %v, and the facts %v. %s", len(counts), counts[top], confusion.Facts, confusion.Note)
	}
}

func TestLongNamesAreCutAndStayApart(t *testing.T) {
	names := []string{strings.Repeat("é", 99) + "a", strings.Repeat("é", 99) + "b"}
	if a, b := shortened(names, 0), shortened(names, 1); a == b || len(a) > longestName || !utf8.ValidString(a) {
		t.Errorf("got %q and %q", a, b)
	}
}

// The images are dull, so stretching each channel would show.
func TestImagesHaveTheirOwnColours(t *testing.T) {
	const height, width = 45, 81
	for scale, want := range map[float32][]uint8{1: {51, 102, 153, 255}, 255: {0, 85, 170, 255}} {
		s := data.Slices{Shape: []int{3, height, width}, TrainLabels: []int{0, 1}}
		for _, level := range []float32{0.2, 0.4, 0.6, 0.4, 0.6, 0.8} {
			s.TrainX = append(s.TrainX, slices.Repeat([]float32{scale * level}, height*width)...)
		}
		set := setOf(t, s)
		images, note := imagesOf(set, measures.Rows{From: set.Test()})
		got := images[0].(*image.RGBA)
		if got.Rect != image.Rect(0, 0, 27, 15) || !slices.Equal(got.Pix, slices.Repeat(want, 27*15)) || (note == "") != (scale == 1) {
			t.Errorf("a scale of %v gives %v, starting with %v. %s", scale, got.Rect, got.Pix[:4], note)
		}
	}
}

func TestASequenceIsNoImage(t *testing.T) {
	set := setOf(t, data.Slices{Shape: []int{1, 30, 2}, TrainX: make([]float32, 120), TrainLabels: []int{0, 1}})
	if images, _ := imagesOf(set, measures.Rows{From: set.Test()}); images != nil {
		t.Errorf("got %d images", len(images))
	}
}
