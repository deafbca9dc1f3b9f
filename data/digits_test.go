package data

import (
	"encoding/json"
	"os"
	"testing"
)

func TestDigitsAreSplitFourToOne(t *testing.T) {
	s := Digits()
	equal(t, []int{1438, 0, 359}, sizes(s))
	equal(t, []int{1, 8, 8}, s.Shape())
	equal(t, Recipe{Source: "digits"}, s.Recipe())
}

func TestDigitsAgreeWithScikitLearn(t *testing.T) {
	var want, got struct {
		Rows      [10]int
		PixelSums [10][64]float32
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/digits.json")), &want); err != nil {
		t.Fatal(err)
	}
	s := must(Digits().With(Options{Unscaled: true}))
	for _, rows := range []*Rows{s.Train(), s.Test()} {
		for i, image := range inputsOf(s, rows) {
			got.Rows[rows.Label(i)]++
			for j, x := range image {
				got.PixelSums[rows.Label(i)][j] += 16 * x
			}
		}
	}
	equal(t, want, got)
}

// Stored runs name their data by its hash, so neither a platform nor a release
// may change one.
func TestHashesAreTheSameEverywhere(t *testing.T) {
	corrupted := must(Digits().With(Options{TrainRows: 500, TestRows: 100, Validation: 0.1, LabelNoise: 0.3, Pixels: RandomPixels, Seed: 7}))
	table := must(loadText(t, "a,b,c,y\n0.1,x,3.7,1.5\n0.7,y,,2.5\n1.9,x,1e3,0.1\n0.3,,9.1,7\n2.3,y,0.2,3\n", Options{}))
	equal(t, []string{"d5a4beffc42b28a2", "dc4d969b14b79e53", "083b0d3cc58ffc36"}, []string{Digits().Hash()[:16], corrupted.Hash()[:16], table.Hash()[:16]})
	equal(t, "dfe69ac3ed162c44", must(table.With(Options{Version: 1})).Hash()[:16])
}
