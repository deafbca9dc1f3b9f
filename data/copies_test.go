package data

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
)

// drawnRows returns n rows, each made by one call.
func drawnRows(n int, row func(r *rand.Rand) []float32) (rows [][]float32) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		rows = append(rows, row(r))
	}
	return rows
}

func normalRow(width int) func(*rand.Rand) []float32 {
	return func(r *rand.Rand) (row []float32) {
		for range width {
			row = append(row, float32(r.NormFloat64()))
		}
		return row
	}
}

func categoryRow(width, values int) func(*rand.Rand) []float32 {
	return func(r *rand.Rand) (row []float32) {
		for range width {
			row = append(row, float32(r.IntN(values)))
		}
		return row
	}
}

// labelledInTurn returns slices whose labels alternate.
func labelledInTurn(rows [][]float32) Slices {
	s := Slices{TrainX: slices.Concat(rows...)}
	for i := range rows {
		s.TrainLabels = append(s.TrainLabels, i%2)
	}
	return s
}

func TestCopiesAreToldFromChance(t *testing.T) {
	changed := func(row func(*rand.Rand) []float32, change func([]float32) []float32) func(*rand.Rand) []float32 {
		return func(r *rand.Rand) []float32 { return change(row(r)) }
	}
	oneHot := func(codes []float32) []float32 {
		row := make([]float32, 3*len(codes))
		for j, code := range codes {
			row[3*j+int(code)] = 1
		}
		return row
	}
	rounded := func(row []float32) []float32 {
		for j, x := range row {
			row[j] = float32(math.Round(10*float64(x))/10 + 5)
		}
		return row
	}
	fiveTimes := func(n int, row func(*rand.Rand) []float32) [][]float32 { return slices.Repeat(drawnRows(n, row), 5) }
	normal := drawnRows(500, normalRow(6))
	for name, c := range map[string]struct {
		rows   [][]float32
		copies int
	}{
		"ten measurements":       {fiveTimes(200, normalRow(10)), 800},
		"two measurements":       {fiveTimes(200, normalRow(2)), 800},
		"four with one decimal":  {fiveTimes(100, changed(normalRow(4), rounded)), 400},
		"thirty coin flips":      {fiveTimes(200, categoryRow(30, 2)), 800},
		"six records":            {fiveTimes(6, normalRow(10)), 24},
		"a single copy":          {slices.Concat(normal, normal[:1]), 1},
		"blank rows":             {slices.Concat(normal, slices.Repeat([][]float32{make([]float32, 6)}, 500)), 0},
		"one column":             {drawnRows(1000, categoryRow(1, 300)), 0},
		"one column that varies": {drawnRows(1000, changed(categoryRow(1, 300), func(x []float32) []float32 { return append(x, -1) })), 0},
		"three categories":       {drawnRows(1000, categoryRow(3, 5)), 0},
		"sixteen coin flips":     {drawnRows(2000, categoryRow(16, 2)), 0},
		"two with one decimal":   {drawnRows(1000, changed(normalRow(2), rounded)), 0},
		"one-hot categories":     {drawnRows(1000, changed(categoryRow(6, 3), oneHot)), 0},
		"each column twice":      {drawnRows(1000, changed(categoryRow(4, 4), func(x []float32) []float32 { return append(x, x...) })), 0},
		"three answers, and sum": {drawnRows(1000, changed(categoryRow(3, 6), func(x []float32) []float32 { return append(x, x[0]+x[1]+x[2]) })), 0},
		"names for one category": {drawnRows(1000, changed(categoryRow(1, 20), func(x []float32) []float32 { return append(x, x[0]+1, 2*x[0], -x[0]) })), 0},
	} {
		set := must(FromSlices(labelledInTurn(c.rows), Options{}))
		if got := len(c.rows) - set.Train().IndependentLen() - set.Test().IndependentLen(); got != c.copies {
			t.Errorf("%s: %d rows are copies, want %d", name, got, c.copies)
		}
		if first := must(set.With(Options{Version: 1})); (first.Hash() == set.Hash()) != (c.copies == 0) {
			t.Errorf("%s: the split must be that of version 1 just if there are no copies", name)
		}
	}
}

func TestReplicatesAreNoCopies(t *testing.T) {
	doses := slices.Repeat(drawnRows(6, normalRow(2)), 50)
	s, random := labelledInTurn(doses), rand.New(rand.NewPCG(1, 2))
	equal(t, 5, must(FromSlices(s, Options{})).Train().IndependentLen()) // each dose has one outcome
	for row := range s.TrainLabels {
		s.TrainLabels[row] = random.IntN(2)
	}
	equal(t, 240, must(FromSlices(s, Options{})).Train().IndependentLen())
}

// A fifth of the records come 20 times over. A draw of rows would make them about half of those that count.
func TestASubsetFavoursNoLargeGroups(t *testing.T) {
	records := drawnRows(2500, normalRow(4))
	s := Slices{TrainX: slices.Concat(slices.Concat(slices.Repeat(records[:500], 20), records[500:])...)}
	s.TrainLabels = slices.Concat(slices.Repeat([]int{1}, 500*20), make([]int, 2000))
	set := must(FromSlices(s, Options{TestShare: 0.5, TrainRows: 1500, TestRows: 1500}))
	for _, rows := range []*Rows{set.Train(), set.Test()} {
		large, n := 0.0, float64(rows.IndependentLen())
		for _, i := range rows.Independent() {
			large += float64(rows.Label(i))
		}
		if !testutil.Near(large, n/5, 4*math.Sqrt(n*0.2*0.8)) {
			t.Errorf("%v of the %v records that count are of the large groups", large, n)
		}
	}
}

// byInputs counts how often each input occurs at some places of a split, or at all of them.
func byInputs(s *Set, r *Rows, places []int) map[string]int {
	inputs, counts := inputsOf(s, r), map[string]int{}
	if places != nil {
		inputs = gather(inputs, places)
	}
	for _, input := range inputs {
		counts[fmt.Sprint(input)]++
	}
	return counts
}

func TestCopiesStayOnOneSideOfEverySplit(t *testing.T) {
	rows := slices.Repeat(drawnRows(100, normalRow(9)), 5)
	text, pictures := "a,b,c,d,e,f,g,h,i,label\n", tree{}
	for i, row := range rows {
		label := []string{"heads", "tails"}[i%3%2] // copies differ in their labels
		text += strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", ",") + "," + label + "\n"
		picture, encoded := image.NewGray(image.Rect(0, 0, 3, 3)), new(bytes.Buffer)
		for j, x := range row {
			picture.Pix[j] = uint8(128 + 25*x)
		}
		must(0, png.Encode(encoded, picture))
		pictures[fmt.Sprintf("%s/%d.png", label, i)] = encoded.Bytes()
	}
	o := Options{Validation: 0.25, Reserved: 0.5, Seed: 3}
	for name, set := range map[string]*Set{
		"slices": must(FromSlices(labelledInTurn(rows), o)), "a table": must(loadText(t, text, o)), "pictures": must(loadTree(t, pictures, o)),
	} {
		fitted, reserved := set.Divide()
		sides := map[string]int{}
		for i, split := range []*Rows{fitted.Train(), reserved.Train(), set.Validation(), set.Test()} {
			all, independent := byInputs(set, split, nil), byInputs(set, split, split.Independent())
			groups := []int{30, 30, 20, 20}[i]
			equal(t, []int{5 * groups, groups, groups, groups}, []int{split.Len(), len(all), len(independent), split.IndependentLen()})
			for input := range all {
				sides[input]++
			}
		}
		if len(sides) != 100 || set.Repeats() != 0 {
			t.Errorf("%s: the splits hold %d inputs, and %d test rows repeat", name, len(sides), set.Repeats())
		}
		noted(t, set, "400 of the 500 rows")
	}
}

func TestVersion1PartsCopiesButCountsThemOnce(t *testing.T) {
	o := Options{Validation: 0.25, Reserved: 0.5, Unscaled: true, Version: 1}
	set := must(FromSlices(labelledInTurn(slices.Repeat(drawnRows(300, normalRow(4)), 2)), o))
	plain := must(FromSlices(labelledInTurn(drawnRows(600, normalRow(4))), o))
	equal(t, [][]int{plain.train.numbers, plain.test.numbers}, [][]int{set.train.numbers, set.test.numbers})

	fitted, reserved := set.Divide()
	for _, splits := range [][]*Rows{
		{set.Train()}, {set.Validation(), set.Train()}, {set.Test(), set.Train(), set.Validation()}, {reserved.Train(), fitted.Train(), set.Validation()},
	} {
		want := map[string]int{}
		for input := range byInputs(set, splits[0], nil) {
			want[input] = 1
		}
		for _, seen := range splits[1:] {
			for input := range byInputs(set, seen, nil) {
				delete(want, input)
			}
		}
		equal(t, want, byInputs(set, splits[0], splits[0].Independent()))
	}
}

func TestOwnTestRowsThatCopyTrainingRowsDoNotCount(t *testing.T) {
	rows := drawnRows(60, normalRow(5))
	s, test := labelledInTurn(rows[:50]), labelledInTurn(slices.Concat(rows[40:], rows[59:]))
	s.TestX, s.TestLabels = test.TrainX, test.TrainLabels
	set := must(FromSlices(s, Options{Validation: 0.5}))
	equal(t, []int{21, 10, 10}, []int{set.Test().Len(), set.Repeats(), set.Test().IndependentLen()})
	equal(t, []int{10, 11, 12, 13, 14, 15, 16, 17, 18}, set.Test().Independent()[:9])
	noted(t, set, "which no bound counts: 10 of the 21 test rows")

	s.TrainX = slices.Repeat(rows[0], 50)
	_, err := FromSlices(s, Options{Validation: 0.5})
	refused(t, err, "all copies of one")
}

// In a source that is sorted by label, the first copy of each group would always be of class 0.
func TestTheCopyThatCountsIsDrawnFairly(t *testing.T) {
	const n = 1000
	s := Slices{TrainX: slices.Repeat(slices.Concat(drawnRows(n, normalRow(4))...), 2), TrainLabels: append(make([]int, n), slices.Repeat([]int{1}, n)...)}
	train, ones := must(FromSlices(s, Options{})).Train(), 0.0
	for _, i := range train.Independent() {
		ones += float64(train.Label(i))
	}
	if m := float64(train.IndependentLen()); !testutil.Near(ones, m/2, 4*math.Sqrt(m/4)) {
		t.Errorf("%v of the %v rows that count are of class 1", ones, m)
	}
}

func TestRowsKnowTheirSource(t *testing.T) {
	var s Slices
	for i := range 10 {
		s.TrainX, s.TrainLabels = append(s.TrainX, float32(i), 1), append(s.TrainLabels, i%2)
	}
	fingerprints := map[int]uint64{}
	for _, o := range []Options{{Unscaled: true}, {Seed: 4, Validation: 0.3}} {
		set := must(FromSlices(s, o))
		for _, rows := range []*Rows{set.Train(), set.Validation(), set.Test()} {
			for i, input := range inputsOf(set, rows) {
				if o.Unscaled {
					equal(t, int(input[0]), rows.SourceRow(i))
					fingerprints[rows.SourceRow(i)] = rows.Fingerprint(i)
				}
				equal(t, fingerprints[rows.SourceRow(i)], rows.Fingerprint(i))
			}
		}
	}
	// In Python: int.from_bytes(hashlib.sha256(struct.pack("<2d", 3, 1)).digest()[:8], "little")
	equal(t, 15272378373241577594, fingerprints[3])
}
