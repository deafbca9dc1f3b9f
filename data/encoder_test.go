package data

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/data/internal/cifar"
	"github.com/gengap/gengap/internal/format/table"
	"github.com/gengap/gengap/internal/testutil/property"
)

// stored returns a set's encoder after a trip through JSON.
func stored(s *Set) *Encoder {
	e := new(Encoder)
	must(0, json.Unmarshal(must(json.Marshal(s.Encoder())), e))
	return e
}

func encodeText(t *testing.T, e *Encoder, text string, o ReadOptions) (*Encoded, error) {
	return e.Read(t.Context(), o, filepath.Join(tree{"new": []byte(text)}.write(t), "new"))
}

func seen(n *Encoded) [][]float32 { return n.floats(n.inputs, product(n.Encoder.Shape())) }

func told(t reporter, n *Encoded, words string) {
	t.Helper()
	if notes := strings.Join(n.Notes, "\n"); !strings.Contains(notes, words) {
		t.Errorf("no note says %q:\n%s", words, notes)
	}
}

func TestAnyRowsInAnyOrderOfColumnsAreEncodedAsInTraining(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		names, separator := []string{"id", "mass", "doors", "colour", "class"}, rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "separator")
		var rows [][]string
		for i := range 30 {
			rows = append(rows, []string{
				fmt.Sprint(100 + i), rapid.SampledFrom([]string{"1.5", "-2e3", "7", "NA"}).Draw(t, "mass"), []string{"2", "4", "more"}[i%3],
				rapid.SampledFrom([]string{"red", "mean", "a b", ""}).Draw(t, "colour"), []string{"x", "y", "z"}[i%7%3],
			})
		}
		rows[0][1], rows[0][3] = "3", "rare"
		text := func(columns, picked []int) []byte {
			lines := []string{strings.Join(gather(names, columns), separator)}
			for _, row := range picked {
				lines = append(lines, strings.Join(gather(rows[row], columns), separator))
			}
			return []byte(strings.Join(lines, "\n"))
		}
		o := Options{
			Seed: rapid.Uint64().Draw(t, "seed"), Unscaled: rapid.Bool().Draw(t, "unscaled"),
			Reserved: rapid.SampledFrom([]float64{0, 0.9, 1}).Draw(t, "reserved"), Binary: rapid.SampledFrom([]string{"", "x,z"}).Draw(t, "binary"),
		}
		s := must(newSet(t.Context(), tableFile{"old", table.File(text(count(5), count(30)))}, Recipe{Options: o}))
		some := rapid.IntRange(1, s.Test().Len()).Draw(t, "rows")
		columns := rapid.Permutation(count(rapid.IntRange(4, 5).Draw(t, "columns"))).Draw(t, "order")
		picked := must(split(s.read, o)).test[:some]

		n, err := stored(s).readTable(table.File(text(columns, picked)), ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, inputsOf(s, s.Test())[:some], seen(n))
		equal(t, []string{"id", rows[picked[0]][0]}, []string{n.NamedBy, n.Names[0]})
		if len(columns) == 5 {
			equal(t, labelsOf(s.Test())[:some], labelsOf(n.Rows))
		} else {
			equal(t, slices.Repeat([]int{-1}, some), labelsOf(n.Rows))
		}
	})
}

// shop has the target first, and an input of text.
func shop(t *testing.T, header string) *Encoder {
	text := tableOf(header, 20, func(i int) string { return fmt.Sprintf("%d,2.5,%s", i%2, []string{"blue", "red", "red"}[i%3]) })
	return stored(must(loadText(t, text, Options{Target: "1", Unscaled: true})))
}

func TestNewTables(t *testing.T) {
	named, plain := shop(t, "sold,size,colour"), shop(t, "0,2.5,blue")
	for _, c := range []struct {
		e          *Encoder
		text, note string
		want       []float32
		label      int
	}{
		{named, "Colour;SIZE;remark\nred;1,5;12 kg", "decimal mark", []float32{1.5, 0, 1}, -1},
		{named, "size,colour,sold\n,redd,1.0", `"redd" (did you mean "red"?)`, []float32{2.5, 0, 0}, 1},
		{named, "size,colour,sold\n1,red,maybe\n1,red,0", `the rows labelled "maybe"`, []float32{1, 0, 1}, 2},
		{named, "size,colour,sold\n1,red,yes", "labels are not used", []float32{1, 0, 1}, -1},
		{named, "4,blue", "in the order", []float32{4, 1, 0}, -1},
		{named, "\xff\xfe4\x00,\x00r\x00e\x00d\x00", "in the order", []float32{4, 0, 1}, -1},
		{plain, "1,,blue", "1 missing cell", []float32{2.5, 1, 0}, 1},
		{plain, "a,b\n4,red\n\n5,red", "Some lines are blank", []float32{4, 0, 1}, -1},
	} {
		n, err := encodeText(t, c.e, c.text, ReadOptions{})
		if err != nil {
			t.Fatal(c.text, err)
		}
		equal(t, []any{c.text, c.want, c.label}, []any{c.text, seen(n)[0], n.Label(0)})
		told(t, n, c.note)
	}
	for text, words := range map[string]string{
		"size,color\n1,red":               `lacks: "colour" (did you mean "color"?)`,
		"size,colour,size\n1,red,2":       `"size" is on 2 columns`,
		"size,colour\n1,red\nbig,red":     `line 3, column 1 ("size"): "big" is not a plain number`,
		"1,2,3,red":                       "there must be 3 as in training, or 2 without the target, and not 4",
		"1,2,":                            "the last column is empty",
		"size,colour\n":                   "no rows",
		"colour,size\nred,1\nTotal,1\n\n": "looks like a total",
	} {
		_, err := encodeText(t, named, text, ReadOptions{})
		refused(t, err, words)
	}
	equal(t, 1, must(encodeText(t, named, "size,colour,truth\n1,red,1", ReadOptions{Target: "truth"})).Label(0))
	_, err := encodeText(t, named, "size,colour\n1,red", ReadOptions{Target: "size"})
	refused(t, err, "is an input")
}

func TestALoneColumn(t *testing.T) {
	e := stored(must(loadText(t, tableOf("x,y", 30, func(i int) string { return fmt.Sprintf("%d.5,%d.25", i, i) }), Options{Unscaled: true})))
	for _, text := range []string{"x\n1.5\n2.5\n", "1.5\n2.5", "x\n1,5\n2,5\n", "y,x\n0,1.5\n,2.5"} {
		equal(t, [][]float32{{1.5}, {2.5}}, seen(must(encodeText(t, e, text, ReadOptions{}))))
	}
}

func TestRowsAndNumbersFromGo(t *testing.T) {
	e := shop(t, "sold,size,colour")
	equal(t, []string{"size", "colour"}, e.Columns())
	n := must(e.Rows(map[string]any{"size": 0.1, "colour": " red", "other": 1}, map[string]any{"size": nil, "colour": "blue"}))
	equal(t, [][]float32{{0.1, 0, 1}, {2.5, 1, 0}}, seen(n))
	equal(t, 0, must(e.Rows()).Len())
	_, err := e.Rows(map[string]any{"size": 1, "color": "red"})
	refused(t, err, `has no "colour" (did you mean "color"?)`)
	_, err = e.Numbers([]float64{math.Inf(1), 0})
	refused(t, err, "not a plain number")
	_, err = Digits().Encoder().Numbers(slices.Repeat([]float64{0.5}, 64))
	refused(t, err, "whole numbers from 0 to 16")
	_, err = Digits().Encoder().Numbers([]float64{1})
	refused(t, err, "takes 64")
}

func TestCaliforniaInEachOfItsForms(t *testing.T) {
	e := stored(must(loadText(t, twoDistricts, Options{Unscaled: true})))
	for text, target := range map[string]float32{
		"-118,34,20,1000,300,700,200,3.5,125000": 1.25, "-118,34,20,1000,300,700,200,3.5": missingTarget,
		"ocean," + strings.Join(californiaNames, ",") + "\nINLAND,-118,34,20,1000,300,700,200,3.5,125000": 1.25,
		strings.Join(californiaFeatures, ",") + "\n3.5,20,5,1.5,700,3.5,34,-118,1.25":                     1.25,
	} {
		n := must(encodeText(t, e, text, ReadOptions{}))
		equal(t, [][]float32{{3.5, 20, 5, 1.5, 700, 3.5, 34, -118}}, seen(n))
		equal(t, fmt.Sprint(target), fmt.Sprint(n.targets[0][0]))
	}
	_, err := encodeText(t, e, "3.5,20,5,1.5,700,3.5,34,-118", ReadOptions{})
	refused(t, err, "no longitude")
	_, err = encodeText(t, e, "-118,34,20,1000,300,700,0,3.5", ReadOptions{})
	refused(t, err, "per household")
}

func TestPixelsInATable(t *testing.T) {
	s := digitsWith(Options{Pixels: ShuffledPixels, Seed: 3, TestRows: 1})
	pixels, label := testImages(s)[0], s.Test().Label(0)
	var names, cells []string
	for j, v := range slices.Backward(pixels) {
		names, cells = append(names, fmt.Sprint("pixel", j)), append(cells, fmt.Sprint(v))
	}
	kaggle := strings.Join(names, ",") + "\n" + strings.Join(cells, ",")
	equal(t, inputsOf(s, s.Test()), seen(must(encodeText(t, stored(s), kaggle, ReadOptions{}))))

	slices.Reverse(cells)
	bare := fmt.Sprint(label, ",", strings.Join(cells, ","))
	_, err := encodeText(t, stored(s), bare, ReadOptions{})
	refused(t, err, "one column more")
	n := must(encodeText(t, stored(s), bare, ReadOptions{Target: "1"}))
	equal(t, []any{inputsOf(s, s.Test()), label}, []any{seen(n), n.Label(0)})

	_, err = encodeText(t, stored(s), kaggle[:strings.LastIndex(kaggle, ",")]+",255", ReadOptions{})
	refused(t, err, `("pixel0"): 255 is no pixel`)
	_, err = encodeText(t, stored(digitsWith(Options{Pixels: RandomPixels})), kaggle, ReadOptions{})
	refused(t, err, "none for a new image")
}

func TestFilesAndFoldersOfOtherFormats(t *testing.T) {
	files := tinyIDX()
	s := must(loadTree(t, files, Options{Binary: "1"}))
	for _, c := range []struct {
		files tree
		path  string
		label int
	}{{files, "", 1}, {files, idxNames[2], 1}, {tree{"some.gz": gzipped(files[idxNames[2]])}, "some.gz", -1}} {
		n := must(stored(s).Read(t.Context(), ReadOptions{}, filepath.Join(c.files.write(t), c.path)))
		equal(t, []any{inputsOf(s, s.Test()), c.label}, []any{seen(n), n.Label(0)})
	}

	files = cifarFiles(cifar.Ten, 2)
	s = must(loadTree(t, files, Options{}))
	n := must(stored(s).Read(t.Context(), ReadOptions{}, files.write(t)))
	equal(t, []any{inputsOf(s, s.Test()), labelsOf(s.Test())}, []any{seen(n), labelsOf(n.Rows)})

	s = digitsWith(Options{Seed: 5, TestRows: 7, Pixels: RandomPixels})
	equal(t, inputsOf(s, s.Test()), seen(must(stored(s).Read(t.Context(), ReadOptions{}, "digits"))))
	_, err := stored(s).TestRows(Digits())
	refused(t, err, "not the data")
	_, err = shop(t, "sold,size,colour").Read(t.Context(), ReadOptions{}, "digits")
	refused(t, err, "not grey or colour images")
}

func TestStoredEncodersThatDoNotFitAreRefused(t *testing.T) {
	text := string(must(json.Marshal(shop(t, "sold,size,colour"))))
	for _, change := range [][2]string{
		{`"shape":[3]`, `"shape":[4]`}, {`"shape":[3]`, `"shape":[3,100000,100000]`}, {`"outputs":2`, `"outputs":3`}, {`"blue",`, ``},
		{`"target"`, `"unused"`}, {`"position":2`, `"position":0`}, {`"steps"`, `"white":255,"steps"`}, {`"steps"`, `"later":1,"steps"`},
		{`"steps":[`, `"steps":[{"mean":[1,2]},`}, {`"steps"`, `"labels":["a"],"sides":[2],"steps"`},
	} {
		refused(t, new(Encoder).UnmarshalJSON([]byte(strings.Replace(text, change[0], change[1], 1))), "cannot be read")
	}
}

func TestShiftedColumnsAndOtherUnitsAreNoted(t *testing.T) {
	text := "id,mass,span,class\n"
	for i := range 30 {
		text += fmt.Sprintf("%d,%d,%d,%d\n", 100+i, 1000+100*(i%7), 10+i%3, i%2)
	}
	e := stored(must(newSet(t.Context(), tableFile{"old", table.File(text)}, Recipe{})))
	told(t, must(e.readTable("1200,11,1\n", ReadOptions{})), "training did not use column 1")
	told(t, must(e.readTable("7,1200,11,1\n", ReadOptions{})), "column 4 is the target")
	told(t, must(e.readTable("span,mass\n11,1200\n110,1300\n", ReadOptions{})), `in 1 column: line 3, column 1 ("span") has 110`)
	if notes := strings.Join(must(e.readTable("span,mass\n14,NA\n9,2000\n", ReadOptions{})).Notes, " "); strings.Contains(notes, "Check the units") {
		t.Errorf("usual rows have the notes %s", notes)
	}
}
