package data

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDatesAreDaysInTrainingAndInPrediction(t *testing.T) {
	var hashes []string
	var s *Set
	for _, layout := range []string{time.DateOnly, "20060102", "Jan 2, 2006", "1/2/06", "02/01/2006"} {
		text := tableOf("day;y", 50, func(i int) string {
			return fmt.Sprintf("%s;%d.5", time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(layout), i)
		})
		s = must(loadText(t, text, Options{Unscaled: true}))
		equal(t, []float32{19753}, byTarget(s)[30.5])
		hashes = append(hashes, s.Hash())
		equal(t, hashes[0], s.Hash())
	}

	// Training had the day first, which settles a lone date.
	e := stored(s)
	for _, cell := range []string{"01/02/2024", "2024-02-01", "20240201", "19754"} {
		equal(t, [][]float32{{19754}}, seen(must(encodeText(t, e, "day\n"+cell, ReadOptions{}))))
	}
	equal(t, [][]float32{{19724}}, seen(must(encodeText(t, e, "day\n01/02/2024", ReadOptions{Table: TableOptions{DateOrder: "mdy"}}))))
	equal(t, [][]float32{{19754.5}}, seen(must(e.Rows(map[string]any{"day": time.Date(2024, 2, 1, 12, 0, 0, 0, time.UTC)}))))
	_, err := encodeText(t, e, "day\nsoon", ReadOptions{})
	refused(t, err, `"soon" is no date`)

	_, err = s.With(Options{Version: 1})
	refused(t, err, "no column is left")
}

func TestATargetOfTimes(t *testing.T) {
	laps := must(loadText(t, tableOf("x,lap", 30, func(i int) string { return fmt.Sprintf("%d,0:01:%02d", i*i, i) }), Options{Unscaled: true}))
	equal(t, []float32{25}, byTarget(laps)[65])
	equal(t, []float64{70}, must(encodeText(t, stored(laps), "x,lap\n1,0:01:10", ReadOptions{})).SourceTargets(0))

	shifts := must(loadText(t, tableOf("x,start", 30, func(i int) string { return fmt.Sprintf("%d,0%d:00", i*i, 6+i%2) }), Options{}))
	equal(t, []string{"06:00", "07:00"}, shifts.ClassNames())
}

func TestLabelsMayEndInAFullStop(t *testing.T) {
	const train = "39, a, <=50K\n50, b, >50K\n38, a, <=50K\n53, b, >50K\n28, a, >50K\n"
	const test = "25, a, >50K.\n44, b, <=50K.\n"
	dir := tree{"adult.test": []byte("|1x3 Cross validator\n" + test)}.write(t)
	s := must(loadText(t, train, Options{TestData: filepath.Join(dir, "adult.test")}))
	equal(t, []any{[]string{"<=50K", ">50K"}, []int{1, 0}}, []any{s.ClassNames(), labelsOf(s.Test())})
	equal(t, []string{"<=50K", ">50K"}, must(loadText(t, train+test, Options{})).ClassNames())
	equal(t, 4, must(loadText(t, train+test, Options{Version: 1})).Classes())
}

func TestUnnamedPixelsAreToldFromOtherColumns(t *testing.T) {
	digits, random := Digits().read, rand.New(rand.NewPCG(1, 2))
	rows := func(cell func(i, j int) int) string {
		return strings.TrimSpace(tableOf("", 100, func(i int) string {
			line := fmt.Sprint(digits.labels[i])
			for j := range 64 {
				line += fmt.Sprint(",", cell(i, j))
			}
			return line
		}))
	}
	images := rows(func(i, j int) int { return int(digits.inputs.(grid[uint8])[i][j]) })
	equal(t, []int{1, 8, 8}, must(loadText(t, images, Options{Target: "1"})).Shape())
	equal(t, []int{64}, must(loadText(t, images, Options{Target: "1", Version: 1})).Shape())
	for _, cell := range []func(i, j int) int{
		func(_, _ int) int { return random.IntN(5) },           // answers to a survey
		func(i, j int) int { return i + 2*j + random.IntN(3) }, // a spectrum
	} {
		equal(t, []int{64}, must(loadText(t, rows(cell), Options{Target: "1"})).Shape())
	}
}

func TestNumbersThatOnlyNameRowsAreNoFeature(t *testing.T) {
	counter := func(i int) int { return i + 1 }
	for _, c := range []struct {
		name     string
		cell     func(i int) int
		sorted   bool
		features int
	}{
		{"S.No", counter, false, 1},
		{"Rank", counter, false, 2},
		{"Rank", counter, true, 1},
		{"week_number", counter, false, 2},
		{"case_no", counter, false, 1},
		{"flower", counter, true, 1},
		{"day", counter, false, 2},
		{"patient_id", func(i int) int { return 1000 + i*2/3 }, false, 1},
		{"shopId", func(i int) int { return 100 + i%3 }, false, 4},
		{"acid", func(i int) int { return i * i }, false, 2},
	} {
		text := tableOf(c.name+",x,y", 40, func(i int) string {
			label := i % 2
			if c.sorted {
				label = i / 20
			}
			return fmt.Sprintf("%d,%d.5,%d", c.cell(i), i%7, label)
		})
		for o, want := range map[Options]int{{}: c.features, {Version: 1}: 2, {Table: TableOptions{Columns: "1-2"}}: 2} {
			if got := must(loadText(t, text, o)).Features(); got != want {
				t.Errorf("%s with %+v gives %d features, want %d", c.name, o, got, want)
			}
		}
	}
}

func TestARankOfTheTargetIsNoFeature(t *testing.T) {
	for wobble, features := range map[int]int{0: 1, 5: 2} {
		text := tableOf("Happiness Rank,x,score", 40, func(i int) string { return fmt.Sprintf("%d,%d.5,%d.25", i+1, i%7, 100-i+wobble*(i%2)) })
		equal(t, features, must(loadText(t, text, Options{})).Features())
	}
}

func TestFarOutCellsAreClipped(t *testing.T) {
	// Column a is ±1. Column b is 0 but in one row of 100, which is √99 standard deviations out. Column c is constant.
	text := tableOf("a,b,c,y", 100, func(i int) string { return fmt.Sprintf("%d,%d,5,%d.5", 2*(i%2)-1, 100*(i/99), i) })
	const far = "a,b,c,y\n4,100,5,1\n-50,1000,9000,2\n"
	o := Options{TestData: filepath.Join(tree{"far": []byte(far)}.write(t), "far")}
	s, out := must(loadText(t, text, o)), float32(math.Sqrt(99))
	want := [][]float32{{4, out, 0}, {-6, out, 0}}
	equal(t, want, inputsOf(s, s.Test()))
	n := must(encodeText(t, stored(s), far, ReadOptions{}))
	equal(t, want, seen(n))
	told(t, n, "Clipped, for lying far beyond the training rows, in 3 columns")

	o.Version = 1
	first := must(s.With(o))
	equal(t, inputsOf(first, first.Train()), inputsOf(s, s.Train()))
	equal(t, float32(-50), inputsOf(first, first.Test())[1][0])
}

func TestSpellingsOfAWordAreOneValue(t *testing.T) {
	clean := must(loadText(t, "sex,y\nmale,yes\nmale,yes\nmale,no\nfemale,no\nfemale,no\nfemale,yes\n", Options{}))
	typed := must(loadText(t, "sex,Y\nMALE,Yes\nmale,yes\nmale,No\nfemale.,no\nfemale,no\nfemale,yes\n", Options{Target: "y"}))
	equal(t, []any{clean.Hash(), []string{"no", "yes"}}, []any{typed.Hash(), typed.ClassNames()})
	noted(t, typed, `other spellings of a value of column 1 ("sex"): "MALE", "female."`)

	want, got := must(encodeText(t, stored(clean), "sex,y\nmale,yes", ReadOptions{})), must(encodeText(t, stored(clean), "sex,y\nMale,YES", ReadOptions{}))
	equal(t, []any{seen(want), 1}, []any{seen(got), got.Label(0)})
	first := stored(must(clean.With(Options{Version: 1, Unscaled: true})))
	equal(t, [][]float32{{0, 0}}, seen(must(encodeText(t, first, "sex\nMale", ReadOptions{}))))

	for _, words := range [][]string{{"a", "A", "b"}, {"Co", "CO", "Fe"}, {"AABB", "AaBb", "aabb"}, {"AAA", "Aaa", "aaa"}} {
		text := tableOf("x,class", 9, func(i int) string { return fmt.Sprint(i*i, ",", words[i%3]) })
		equal(t, 3, must(loadText(t, text, Options{})).Classes())
	}
}
