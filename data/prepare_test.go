package data

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data/internal/cifar"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

// numbered returns n rows of a shape whose numbers count up from 0, so that
// each tells where it came from. Row i has label i mod 5.
func numbered(n int, shape ...int) Slices {
	s := Slices{Shape: shape}
	for i := range n * product(shape) {
		s.TrainX = append(s.TrainX, float32(i))
	}
	for i := range n {
		s.TrainLabels = append(s.TrainLabels, i%5)
	}
	return s
}

// origins returns the rows of an unscaled, numbered set that a split holds.
func origins(s *Set, r *Rows) []int {
	rows := []int{}
	for _, input := range inputsOf(s, r) {
		rows = append(rows, int(input[0])/s.Features())
	}
	return rows
}

func TestSplitsPartitionTheRows(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(100, 300).Draw(t, "rows")
		o := Options{
			TestShare:  rapid.Float64Range(0.05, 0.9).Draw(t, "test share"),
			Validation: rapid.Float64Range(0.1, 0.9).Draw(t, "validation"),
			Seed:       rapid.Uint64().Draw(t, "seed"),
			Unscaled:   true,
		}
		s := must(FromSlices(numbered(n, 1), o))
		test := int(math.Round(o.TestShare * float64(n)))
		validation := int(math.Round(o.Validation * float64(n-test)))
		equal(t, []int{n - test - validation, validation, test}, sizes(s))
		var all []int
		for _, r := range []*Rows{s.Train(), s.Validation(), s.Test()} {
			for i, row := range origins(s, r) {
				all = append(all, row)
				equal(t, row%5, r.Label(i))
			}
		}
		slices.Sort(all)
		equal(t, count(n), all)
	})
}

func TestSmallerSubsetsLieWithinLarger(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		o := Options{Validation: 0.25, Seed: rapid.Uint64().Draw(t, "seed"), Unscaled: true}
		o.TrainRows, o.TestRows = rapid.IntRange(1, 60).Draw(t, "train"), rapid.IntRange(1, 20).Draw(t, "test")
		large := must(FromSlices(numbered(100, 1), o))
		o.TrainRows, o.TestRows = rapid.IntRange(1, o.TrainRows).Draw(t, "fewer train"), rapid.IntRange(1, o.TestRows).Draw(t, "fewer test")
		small := must(large.With(o))
		equal(t, []int{o.TrainRows, 20, o.TestRows}, sizes(small))
		equal(t, origins(large, large.Validation()), origins(small, small.Validation()))
		for _, split := range []func(*Set) *Rows{(*Set).Train, (*Set).Test} {
			outer := origins(large, split(large))
			if inner := origins(small, split(small)); slices.ContainsFunc(inner, func(row int) bool { return !slices.Contains(outer, row) }) {
				t.Fatalf("%v is not within %v", inner, outer)
			}
		}
	})
}

func TestStandardisationUsesTheTrainingRowsOnly(t *testing.T) {
	o := Options{TrainRows: 7, Validation: 0.2}
	for name, s := range map[string]*Set{
		"columns":        must(FromSlices(numbered(30, 3), o)),
		"float channels": must(FromSlices(numbered(30, 2, 3, 3), o)),
		"byte channels":  must(loadTree(t, cifarFiles(cifar.Ten, 3), o)),
		"digits":         must(Digits().With(o)),
	} {
		t.Run(name, func(t *testing.T) {
			o := o
			o.Unscaled = true
			raw := must(s.With(o))
			for _, split := range []func(*Set) *Rows{(*Set).Train, (*Set).Validation, (*Set).Test} {
				want := standardisedPlainly(inputsOf(raw, split(raw)), inputsOf(raw, raw.Train()), s.Shape()[0])
				equal(t, want, inputsOf(s, split(s)), cmpopts.EquateApprox(1e-6, 1e-6))
			}
		})
	}
}

func standardisedPlainly(rows, train [][]float32, channels int) [][]float32 {
	plane := len(train[0]) / channels
	for c := range channels {
		var values []float32
		for _, row := range train {
			values = append(values, row[c*plane:(c+1)*plane]...)
		}
		var mean, variance float64
		for _, x := range values {
			mean += float64(x) / float64(len(values))
		}
		for _, x := range values {
			variance += math.Pow(float64(x)-mean, 2) / float64(len(values))
		}
		for _, row := range rows {
			for j := c * plane; j < (c+1)*plane; j++ {
				row[j] = float32((float64(row[j]) - mean) / math.Sqrt(variance))
			}
		}
	}
	return rows
}

func TestAConstantFeatureIsOnlyCentred(t *testing.T) {
	s := must(FromSlices(Slices{TrainX: []float32{0.1, 0.1, 0.1}, TrainY: []float32{1, 2, 3}, TestX: []float32{2.1}, TestY: []float32{4}}, Options{}))
	equal(t, [][]float32{{0}, {0}, {0}}, inputsOf(s, s.Train()))
	equal(t, [][]float32{{2}}, inputsOf(s, s.Test()), cmpopts.EquateApprox(1e-6, 0))
}

func TestLabelNoise(t *testing.T) {
	clean := must(FromSlices(numbered(10000, 1), Options{Validation: 0.5}))
	n, former := clean.Train().Len(), clean.Train()
	for _, share := range []float64{0.1, 0.5, 1} {
		s := must(clean.With(Options{Validation: 0.5, LabelNoise: share}))
		equal(t, labelsOf(clean.Test()), labelsOf(s.Test()))
		equal(t, labelsOf(clean.Validation()), labelsOf(s.Validation()))
		var shifts [5]float64
		target := make([]float32, 1)
		for i, label := range labelsOf(s.Train()) {
			s.Train().Target(i, target)
			truth := clean.Train().Label(i)
			if s.Train().CleanLabel(i) != truth || int(target[0]) != label || former.Label(i) != truth && former.Label(i) != label {
				t.Fatalf("share %v, row %d: label %d, target %v, clean %d, truly %d, with less noise %d",
					share, i, label, target, s.Train().CleanLabel(i), truth, former.Label(i))
			}
			shifts[(label-truth+5)%5]++
		}
		// Each wrong class is drawn Binomial(share·n, 1/5) times.
		drawn := share * float64(n)
		for _, times := range shifts[1:] {
			if !testutil.Near(times, drawn/5, 4*math.Sqrt(drawn*0.16)) {
				t.Errorf("share %v: labels moved by 0 to 4 classes %v times", share, shifts)
			}
		}
		former = s.Train()
	}
}

func TestTheShareOfNoisyLabelsIsExact(t *testing.T) {
	// Among so many classes, a drawn label is hardly ever the true one.
	c := &corpus{classes: make([]string, int(limit.Classes.Most)), labels: make([]int, 200)}
	labels := noisyLabels(c, count(200), Options{LabelNoise: 0.35})
	equal(t, 70, len(slices.DeleteFunc(labels, func(label int) bool { return label == 0 })))
}

func TestPixelCorruptions(t *testing.T) {
	const rows, plane = 20, 25
	for pixels, wantOrders := range map[Pixels]int{ShuffledPixels: 1, RandomPixels: rows} {
		s := must(FromSlices(numbered(rows, 2, 5, 5), Options{Pixels: pixels, Unscaled: true}))
		orders := map[[plane]int]bool{}
		images := slices.Concat(inputsOf(s, s.Train()), inputsOf(s, s.Test()))
		for _, image := range images {
			var order [plane]int
			for j := range order {
				order[j] = int(image[j]) % (2 * plane)
				equal(t, image[j]+plane, image[plane+j]) // channels move together
			}
			equal(t, count(plane), slices.Sorted(slices.Values(order[:])))
			equal(t, false, slices.IsSorted(order[:]))
			orders[order] = true
		}
		equal(t, wantOrders, len(orders))

		few := must(s.With(Options{Pixels: pixels, Unscaled: true, TrainRows: 3}))
		for _, image := range inputsOf(few, few.Train()) {
			if !slices.ContainsFunc(images, func(other []float32) bool { return slices.Equal(image, other) }) {
				t.Errorf("%s pixels: a subset changed an image", pixels)
			}
		}
	}
}

func TestEveryOptionChangesTheHashAndWithStartsAfresh(t *testing.T) {
	seen := map[string]Options{}
	for _, o := range []Options{
		{}, {Seed: 1}, {TrainRows: 100}, {TestRows: 100}, {TestShare: 0.3}, {Validation: 0.1},
		{LabelNoise: 0.1}, {Pixels: ShuffledPixels}, {Pixels: RandomPixels}, {Unscaled: true},
	} {
		s := must(Digits().With(o))
		if other, ok := seen[s.Hash()]; ok {
			t.Errorf("%+v and %+v have one hash", o, other)
		}
		seen[s.Hash()] = o
		equal(t, s.Hash(), must(Load(t.Context(), s.Recipe().Source, s.Recipe().Options)).Hash())
		equal(t, Digits().Hash(), must(s.With(Options{})).Hash())
	}
}

func TestBadOptions(t *testing.T) {
	for words, o := range map[string]Options{
		`not "cluster"`:           {Task: "cluster"},
		`not "blurred"`:           {Pixels: "blurred"},
		"training rows cannot be": {TrainRows: -1},
		"test rows cannot be":     {TestRows: -1},
		"digits has 1438":         {TrainRows: 1439},
		"digits has 359":          {TestRows: 360},
		"test share":              {TestShare: 1},
		"validation share":        {Validation: math.NaN()},
		"label noise":             {LabelNoise: 1.5},
		"fixed target":            {Target: "3"},
		"not to regress":          {Task: Regress},
	} {
		_, err := Digits().With(o)
		refused(t, err, words)
	}
	for words, o := range map[string]Options{
		"needs classes":    {LabelNoise: 0.1},
		"need images":      {Pixels: RandomPixels},
		"one training row": {Validation: 0.5},
	} {
		_, err := FromSlices(Slices{TrainX: []float32{1}, TrainY: []float32{1}}, o)
		refused(t, err, words)
	}
}

func TestReadingARowAllocatesNothing(t *testing.T) {
	for _, s := range []*Set{Digits(), must(FromSlices(numbered(5, 3), Options{})), must(loadText(t, "1,2.5\n5,3.5\n7,1\n", Options{}))} {
		dst := make([]float32, s.Features())
		equal(t, 0, testing.AllocsPerRun(10, func() {
			s.Train().Input(1, dst)
			s.Train().Target(1, dst)
		}))
	}
}
