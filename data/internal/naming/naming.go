// Package naming tells from the words of a file's name, such as x_train.npy, what the file holds.
package naming

import (
	"cmp"
	"regexp"
	"strings"
)

// A Purpose is what an array holds.
type Purpose int

// The purposes.
const (
	NoPurpose Purpose = iota
	Inputs
	Targets
)

// A Part says which of a set's rows a file or a folder holds.
type Part int

// The parts. All is that of a name that mentions none.
const (
	All Part = iota
	Train
	Test
	Validation
)

var (
	purposeWords = map[string]Purpose{
		"x": Inputs, "images": Inputs, "image": Inputs, "imgs": Inputs, "inputs": Inputs, "input": Inputs,
		"features": Inputs, "data": Inputs,
		"y": Targets, "labels": Targets, "label": Targets, "targets": Targets, "target": Targets,
	}
	partWords = map[string]Part{
		"train": Train, "training": Train, "test": Test, "testing": Test, "t10k": Test,
		"val": Validation, "valid": Validation, "validation": Validation,
	}

	wordPattern = regexp.MustCompile(`[\pL\pN]+`)
	gluedWords  = regexp.MustCompile(`^([xy]?)(train|test|valid|val)([xy]|images|labels|data|)$`)
	formatWord  = regexp.MustCompile(`^(idx\d?|ubyte|npy|gz)$`)
)

// A Name is what the words of a name say. For example, emnist-letters-test-images-idx3-ubyte.gz has
// the purpose of inputs, the part of test rows, and the stem emnist-letters.
type Name struct {
	Purpose
	Part
	Stem string
}

// Of reads the name of a file or a folder.
func Of(name string) (n Name) {
	var others []string
	for _, written := range wordPattern.FindAllString(strings.ToLower(name), -1) {
		words := []string{written}
		if glued := gluedWords.FindStringSubmatch(written); glued != nil {
			words = glued[1:]
		}
		for _, word := range words {
			n.Purpose, n.Part = max(n.Purpose, purposeWords[word]), cmp.Or(n.Part, partWords[word])
			if word != "" && purposeWords[word] == NoPurpose && partWords[word] == All && !formatWord.MatchString(word) {
				others = append(others, word)
			}
		}
	}
	n.Stem = strings.Join(others, "-")
	return n
}
