package export

import (
	"maps"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/protect"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/measures"
)

const startingWeights = "the file of weights that the run started from"

// checkPlace refuses a path that cannot be written, or that a run depends on.
func checkPlace(path string, run *gengap.Result) error {
	var g protect.Guard
	recipe := run.Config.Data.Recipe()
	g.Add("the run's data", recipe.Source, recipe.Options.TestData)
	g.Add(startingWeights, run.Config.Init.File)
	g.AddRun(run.Config.Dir)
	return g.Check(path)
}

// checkNotStart refuses to overwrite the file that the run's weights came from. It recognises that file by its
// numbers, since the file may have moved, and an import of format 1 does not store its path. Such a file may also be
// an earlier export of the same weights. So if it holds exactly what would be written, checkNotStart reports that the
// export is done already.
func (j *job) checkNotStart() (done bool, err error) {
	start, same := j.view, "weights"
	if j.run.Imported {
		if _, exported := weightfile.Metadata(j.Path)[seen.Key]; exported { // it is too new for format 1, so checkPlace has decided
			return false, nil
		}
	} else {
		if j.run.Config.Init.File == "" || run.IsFolder(j.run.Config.Init.File) {
			return false, nil
		}
		start, same = j.view.Initial(), "init"
		if hasValues(tensorsIn(j.run.Config.Init.File), start.Weights()) {
			return false, nil // it is in its place
		}
	}
	switch file := tensorsIn(j.Path); {
	case !hasValues(file, start.Weights()):
		return false, nil
	case j.What == same && hasJust(file, slices.Concat(start.Weights(), start.Statistics())):
		return true, nil
	}
	return false, fault.Inputf("%s is %s; choose another name", j.Path, startingWeights)
}

// tensorsIn returns a file's tensors, or none if it does not exist or is not a file of weights.
func tensorsIn(path string) weightfile.File {
	file, _ := weightfile.Open(path)
	return file
}

func equal(stored weightfile.Tensor, t measures.Tensor) bool {
	values, _ := stored.Floats()
	return slices.Equal(values, t.Floats())
}

// hasValues reports whether a file has the numbers of each tensor, under any name.
func hasValues(file weightfile.File, tensors []measures.Tensor) bool {
	stored := slices.Collect(maps.Values(file))
	return !slices.ContainsFunc(tensors, func(t measures.Tensor) bool {
		return !slices.ContainsFunc(stored, func(s weightfile.Tensor) bool { return equal(s, t) })
	})
}

// hasJust reports whether a file has these tensors under their own names, and no others.
func hasJust(file weightfile.File, tensors []measures.Tensor) bool {
	return len(file) == len(tensors) && !slices.ContainsFunc(tensors, func(t measures.Tensor) bool { return !equal(file[t.Name], t) })
}
