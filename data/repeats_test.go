package data

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTestRowsThatAreTrainedOnAreCounted(t *testing.T) {
	dir := tree{
		"train.csv": []byte("x,z,y\n1,5,1\n1,5,1\n2,,2\n3,7,1\n4,8,2\n"),
		"some.csv":  []byte("x,z,y\n1,5,1\n2,,2\n2,,2\n3,7,2\n9,9,1\n"), // the fourth has another target
		"none.csv":  []byte("x,z,y\n3,7,2\n9,9,1\n"),
	}.write(t)
	for _, o := range []Options{{Task: Regress}, {Task: Classify}, {Task: Classify, LabelNoise: 1}} {
		load := func(test string) *Set {
			o.TestData = filepath.Join(dir, test)
			return must(Load(t.Context(), filepath.Join(dir, "train.csv"), o))
		}
		noted(t, load("some.csv"), "Equal to a training row, target included: 3 of the 5 test rows.")
		equal(t, false, slices.ContainsFunc(load("none.csv").Notes(), func(note string) bool { return strings.HasPrefix(note, "Equal to") }))
	}
}
