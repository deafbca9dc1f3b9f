// Package given makes data sets that show an imported network the very numbers that
// it was trained on.
package given

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
)

// Read takes train_x, train_y, test_x and test_y from a .safetensors file. Targets of
// an integer type are classes.
func Read(path string) (*data.Set, error) {
	s, err := read(path)
	if err != nil {
		return nil, fault.Inputf("cannot take data from %s: %w", path, err)
	}
	return data.FromSlices(s, data.Options{Unscaled: true})
}

func read(path string) (s data.Slices, err error) {
	file, err := weightfile.Open(path)
	if err != nil {
		return s, err
	}
	for _, name := range []string{"train_x", "train_y", "test_x", "test_y"} {
		if shape := file[name].Shape; len(shape) == 0 || slices.Contains(shape, 0) {
			return s, fmt.Errorf("it has no rows of %s; it needs train_x, train_y, test_x and test_y", name)
		}
	}
	s.Name, s.Shape = filepath.Base(path), file["train_x"].Shape[1:]
	if test := file["test_x"].Shape[1:]; !slices.Equal(s.Shape, test) || (len(test) != 1 && len(test) != 3) {
		return s, fmt.Errorf("train_x has shape %v and test_x %v; both must be [rows, features] or [rows, channels, height, width]",
			file["train_x"].Shape, file["test_x"].Shape)
	}
	if s.TrainX, s.TrainLabels, s.TrainY, err = rows(file, "train"); err != nil {
		return s, err
	}
	s.TestX, s.TestLabels, s.TestY, err = rows(file, "test")
	return s, err
}

func rows(file weightfile.File, split string) (x []float32, labels []int, y []float32, err error) {
	inputs, targets := file[split+"_x"], file[split+"_y"]
	if x, err = inputs.Floats(); err != nil {
		return nil, nil, nil, fmt.Errorf("its %s_x %w", split, err)
	}
	labels, classes := targets.Ints()
	switch {
	case targets.Shape[0] != inputs.Shape[0]:
		err = fmt.Errorf("%s_x has %d rows, and %[1]s_y %[3]d", split, inputs.Shape[0], targets.Shape[0])
	case classes && len(labels) != targets.Shape[0]:
		err = fmt.Errorf("its %s_y has shape %v; give one class for each row, as from argmax(1)", split, targets.Shape)
	case !classes:
		if y, err = targets.Floats(); err != nil {
			err = fmt.Errorf("its %s_y %w; classes must be int64", split, err)
		}
	}
	return x, labels, y, err
}
