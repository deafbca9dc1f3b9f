package gengap

import (
	"cmp"
	"context"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/trainer"
)

// Open reads a run's folder, and loads its data again: a file that has moved is looked for around
// the folder, the working folder and $GENGAP_DATA. The run need not have finished.
func Open(ctx context.Context, dir string) (*Result, error) { return Opener{}.Open(ctx, dir) }

// An Opener reads runs that need more than their folder says.
type Opener struct {
	// Known has a value of each type of your own in the run: layers, losses and
	// schedules, and for Settings also hooks and every measure. One that has
	// unexported fields must have the run's values in them. Open can do without an
	// optimiser, and then refuses only what would take the run's steps again.
	Known []any
	// Data is the run's data, if it was made in memory or has moved far.
	Data   *data.Set
	Loader data.Loader
}

// Open is like the function [Open], with the Opener's types and data.
func (o Opener) Open(ctx context.Context, dir string) (*Result, error) {
	header, err := store.Folder(dir).Header()
	if err != nil {
		return nil, err
	}
	o.Known = append(slices.Clone(o.Known), trainer.Absent{})
	header.Settings = withoutUnknownOptimizers(header.Settings, knownTypes(o.Known))
	c, err := o.config(ctx, dir, header)
	if err != nil {
		return nil, err
	}
	c, n, err := c.prepare()
	if err == nil {
		err = n.CheckMemory("opening", run.CopiesToOpen)
	}
	if err != nil {
		return nil, err
	}
	stored, err := run.Load(c.options(n))
	if err != nil {
		return nil, err
	}
	return newResult(c, stored), nil
}

// Settings returns the arguments with which Train resumes the run in a folder.
func (o Opener) Settings(ctx context.Context, dir string) (Config, []hooks.Hook, error) {
	header, err := store.Folder(dir).Header()
	if err != nil {
		return Config{}, nil, err
	}
	if header.Imported != nil {
		return Config{}, nil, fault.Inputf("%s holds imported weights, so there is no training to resume", dir)
	}
	var hs []hooks.Hook
	if err := o.rebuild(dir, header.Hooks, &hs); err != nil {
		return Config{}, nil, err
	}
	c, err := o.config(ctx, dir, header)
	c.Init.Reopened = c.Init.File != ""
	return c, hs, err
}

// knownTypes returns a value of each type that a stored run can name: the built-in ones, and the caller's.
func knownTypes(own []any) []any { return slices.Concat(run.StoredTypes(), []any{TensorBoard{}}, own) }

func (o Opener) rebuild(dir string, description, pointer any) error {
	if err := spec.Rebuild(description, pointer, knownTypes(o.Known)); err != nil {
		return fault.Inputf("cannot rebuild the run in %s: %w", dir, err)
	}
	return nil
}

// config rebuilds the Config in a folder's header, and loads its data.
func (o Opener) config(ctx context.Context, dir string, h store.Header) (c Config, err error) {
	var r run.Running
	if err := cmp.Or(o.rebuild(dir, h.Settings, &c), o.rebuild(dir, h.Running, &r)); err != nil {
		return c, err
	}
	c.CheckpointEvery, c.KeepTrajectory, c.Memory = r.CheckpointEvery, r.KeepTrajectory, r.Memory
	for _, a := range r.AlsoTest {
		if mark, marked := h.Files[a.Source]; marked {
			a.Source = locate.Find(a.Source, mark, dir)
		}
		c.AlsoTest = append(c.AlsoTest, a)
	}
	c.Dir = dir
	c.Data, err = o.data(ctx, dir, h)
	return c, err
}

// data loads that of a folder's header.
func (o Opener) data(ctx context.Context, dir string, h store.Header) (set *data.Set, err error) {
	var recipe data.Recipe
	if err := o.rebuild(dir, h.Data, &recipe); err != nil {
		return nil, err
	}
	set = o.Data
	switch {
	case set != nil:
	case h.Imported != nil && h.Imported.DataFile != "":
		set, err = given.Read(locate.Find(h.Imported.DataFile, h.Files[h.Imported.DataFile], dir))
	case recipe.Source == "":
		err = fault.Inputf("the data of %s were made in memory, by the program that trained it", dir)
	default:
		recipe, _ = h.Files.Locate(builtin.PlainRecipe(recipe), dir)
		set, err = locate.Reload(ctx, o.Loader.Load, recipe)
	}
	if err == nil && h.Imported != nil && set.Hash() != h.DataHash {
		set, err = run.Inputs(h.Imported).Apply(set)
	}
	if err != nil {
		return nil, err
	}
	if set.Hash() != h.DataHash {
		return nil, fault.Inputf("%s is not the data that %s was trained on: it has changed; put the original back, or say where it is (--data)",
			cmp.Or(set.Recipe().Source, set.Name()), dir)
	}
	return set, nil
}
