package export

import (
	"maps"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/protect"
	"github.com/gengap/gengap/internal/seen"
	"github.com/gengap/gengap/internal/weightfile"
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

// checkNotStart knows the file that a run's weights came from by its numbers. Its path will not always do: a run
// stores that as it was typed, in some working folder, and an import of format 1 does not store it at all.
func (j *job) checkNotStart() error {
	// gengap's export of the same weights may be made again.
	_, exported := weightfile.Metadata(j.Path)[seen.Key]
	if exported && (j.run.Imported || j.What == "init") || !j.run.Imported && j.run.Config.Init.File == "" {
		return nil
	}
	file, err := weightfile.Open(j.Path)
	if err != nil {
		return nil //nolint:nilerr // it holds no weights, or is not there
	}
	start := j.view
	if !j.run.Imported {
		start = j.view.Initial()
	}
	lacks := func(t measures.Tensor) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(file)), func(stored weightfile.Tensor) bool {
			values, _ := stored.Floats()
			return slices.Equal(values, t.Floats())
		})
	}
	if slices.ContainsFunc(start.Weights(), lacks) {
		return nil
	}
	return fault.Inputf("%s is %s; choose another name", j.Path, startingWeights)
}
