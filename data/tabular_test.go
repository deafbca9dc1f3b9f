package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// tableOf joins a header and n lines.
func tableOf(header string, n int, line func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, line(i))
	}
	return strings.Join(lines, "\n")
}

// byTarget returns the inputs of every row of a regression set.
func byTarget(s *Set) map[float32][]float32 {
	all, target := map[float32][]float32{}, make([]float32, 1)
	for _, r := range []*Rows{s.Train(), s.Test()} {
		for i, input := range inputsOf(s, r) {
			r.Target(i, target)
			all[target[0]] = input
		}
	}
	return all
}

func TestTextIsOneHotAndIdentifiersAreLeftOut(t *testing.T) {
	const text = "PassengerId,size,price,colour,same,none\n7,1.5,0.5,red,1,\n8,2.5,1.5,blue,1,\n3,3.5,,red,1,\n9,4.5,2.5,green,1,\n"
	for _, content := range [][]byte{[]byte(text), gzipped([]byte(text))} {
		s := must(loadText(t, content, Options{Target: "price", Unscaled: true}))
		equal(t, map[float32][]float32{0.5: {1.5, 0, 0, 1, 1}, 1.5: {2.5, 1, 0, 0, 1}, 2.5: {4.5, 0, 1, 0, 1}}, byTarget(s))
		for _, words := range []string{"identifier", "lack of a target: 1 row", `"blue", "green", "red"`, `kept: column 5`, `("none"), which is empty`, "to regress"} {
			noted(t, s, words)
		}
	}
}

func TestRowNumbersAndFreeTextAreLeftOut(t *testing.T) {
	s := must(loadText(t, tableOf(",name,x,y", 12, func(i int) string { return fmt.Sprintf("%d,n%d,%d,%d.5", i, i, 2*i, i) }), Options{Unscaled: true}))
	equal(t, []float32{6}, byTarget(s)[3.5])
	noted(t, s, "numbers the rows")
	noted(t, s, "12 different texts")
}

func TestGapsAreFilledFromTheTrainingRows(t *testing.T) {
	text := tableOf("x,y", 20, func(i int) string {
		if i%4 == 0 {
			return fmt.Sprintf("NA,%d", i)
		}
		return fmt.Sprintf("%d,%d", i*i, i)
	})
	s := must(loadText(t, text, Options{TestShare: 0.5, Unscaled: true}))
	var sum, n float32
	y := make([]float32, 1)
	for i := range s.Train().Len() {
		if s.Train().Target(i, y); int(y[0])%4 != 0 {
			sum, n = sum+y[0]*y[0], n+1
		}
	}
	raw, standard := byTarget(s), byTarget(must(s.With(Options{TestShare: 0.5, TargetUnit: 1})))
	for y := float32(0); y < 20; y += 4 {
		equal(t, []float32{sum / n}, raw[y], cmpopts.EquateApprox(1e-6, 0))
		equal(t, []float32{0}, standard[y])
	}
	noted(t, s, "5 missing cells")
}

func TestLargeOffsetsKeepTheirPrecision(t *testing.T) {
	small := must(loadText(t, tableOf("x,y", 10, func(i int) string { return fmt.Sprintf("%d,%d.5", i, i) }), Options{}))
	large := must(loadText(t, tableOf("x,y", 10, func(i int) string { return fmt.Sprintf("170000000%d,%d.5", i, i) }), Options{}))
	equal(t, byTarget(small), byTarget(large), cmpopts.EquateApprox(0, 1e-6))
}

func TestTargetAndTask(t *testing.T) {
	const text = "kind,score,Label,depth\nb,10,1,0.5\na,9,0,1.5\nb,10.0,1,2.5\na,9,0,3.5\n"
	s := must(loadText(t, text, Options{}))
	for _, c := range []struct {
		o       Options
		classes []string
	}{
		{Options{}, []string{"0", "1"}},
		{Options{Target: "kind"}, []string{"a", "b"}},
		{Options{Target: "2"}, []string{"9", "10"}},
		{Options{Target: "score", Task: Regress}, nil},
		{Options{Target: "depth"}, nil},
	} {
		got := must(s.With(c.o))
		equal(t, c.classes, got.ClassNames())
		equal(t, got.Hash(), must(Load(t.Context(), got.Recipe().Source, got.Recipe().Options)).Hash())
		if c.classes != nil { // the three columns agree, row by row
			equal(t, labelsOf(s.Train()), labelsOf(got.Train()))
		}
	}
}

func TestSuspectClassesAreNoted(t *testing.T) {
	s := must(loadText(t, "x,y\n1,yes\n2,no\n3,Yes\n4,yes\n5,no\n", Options{Table: TableOptions{Categories: "y"}}))
	noted(t, s, `"Yes" and "yes" may be one value`)
	noted(t, s, `one row only: "Yes"`)
}

// pixelTable has three 8×8 images after a prefix. Pixel j of image i is i + j.
func pixelTable(header bool, name, label string) string {
	names := ""
	if header {
		names = name + "pixel" + strings.Join(numerals(64), ",pixel")
	}
	return tableOf(names, 3, func(i int) string {
		return strings.ReplaceAll(label, "i", fmt.Sprint(i)) + strings.Join(numerals(64 + i)[i:], ",")
	})
}

func TestPixelColumnsAreImages(t *testing.T) {
	s := must(loadText(t, pixelTable(true, "label,", "i,"), Options{Unscaled: true}))
	equal(t, []int{1, 8, 8}, s.Shape())
	for i, image := range inputsOf(s, s.Train()) {
		equal(t, float32(s.Train().Label(i)+10)/255, image[10])
	}
}

func TestBadTables(t *testing.T) {
	const good = "size,kind,y\n1,a,0.5\n2,b,1.5\n"
	wide := tableOf("x,y", 12, func(i int) string { return fmt.Sprintf("%d,%d.5", i, i) })
	for _, c := range []struct {
		text  string
		o     Options
		words string
	}{
		{good, Options{Target: "knd"}, `did you mean "kind"`},
		{good, Options{Target: "0"}, "numbered from 1 to 3"},
		{good, Options{Target: "kind", Task: Regress}, `line 2, column 2 ("kind"): regression needs a number`},
		{wide, Options{Task: Classify}, "too many to be classes"},
		{"1,5\n3,4\n", Options{Target: "y"}, "no header"},
		{"a,a\n1,2\n3,4\n", Options{Target: "a"}, "same name"},
		{"label,class\n1,2\n3,4\n", Options{}, "name one"},
		{"a,b\n1,2\n3,2\n", Options{}, "fewer than two values"},
		{"id,b\n1,2\n3,4\n", Options{}, "no column is left"},
		{"a,b\n1,2\nx,3\n4,5\n", Options{}, `file: line 3, column 1 ("a")`},
		{pixelTable(true, "", ""), Options{}, "is a pixel"},
		{pixelTable(false, "", "1i,")[1:], Options{}, "first or last"},
		{strings.ReplaceAll(pixelTable(false, "", ""), ",5,", ",9,"), Options{}, "no label"},
	} {
		_, err := loadText(t, c.text, c.o)
		refused(t, err, c.words)
	}
}

const twoDistricts = "-122.5,37.5,40,800,200,300,100,8.25,450000\r\n-118,34,20,1000,300,700,200,3.5,125000\r\n"

func TestCaliforniaHasScikitLearnsFeatures(t *testing.T) {
	want := map[float32][]float32{4.5: {8.25, 40, 8, 2, 300, 3, 37.5, -122.5}, 1.25: {3.5, 20, 5, 1.5, 700, 3.5, 34, -118}}
	files, o := tree{"CaliforniaHousing/" + californiaFile: []byte(twoDistricts)}, Options{Unscaled: true}
	s := must(loadText(t, twoDistricts, o))
	equal(t, want, byTarget(s))
	equal(t, want, byTarget(must(loadText(t, files.archive(), o))))

	plain := must(s.With(Options{Target: "8", Unscaled: true}))
	equal(t, []float32{-118, 34, 20, 1000, 300, 700, 200, 125000}, byTarget(plain)[3.5])
}
