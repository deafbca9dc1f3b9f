package gengap

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/network"
	loop "github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/builtin"
)

// builtIn has a value of each type that a run's folder can name without help.
// Measures are listed in their catalogue.
var builtIn = append(loop.StoredTypes(), TensorBoard{})

func describe(c Config) store.Header {
	encoder, _ := c.Data.Encoder().MarshalJSON() // its numbers are finite
	return store.Header{
		Settings: spec.Describe(c), Data: describeData(c.Data), DataHash: c.Data.Hash(), Encoder: string(encoder),
		Files:      locate.OfData(c.Data.Recipe()),
		Sizes:      &store.Sizes{Train: c.Data.Train().Len(), Validation: c.Data.Validation().Len(), Test: c.Data.Test().Len(), Classes: c.Data.Classes()},
		Running:    spec.Describe(loop.Running{CheckpointEvery: c.CheckpointEvery, KeepTrajectory: c.KeepTrajectory, Memory: c.Memory}),
		Arithmetic: store.Arithmetic,
		Platform:   fmt.Sprintf("%s/%s %s %s %s", runtime.GOOS, runtime.GOARCH, kernel.Active(), runtime.Version(), c.Device),
	}
}

func describeData(set *data.Set) any { return spec.Describe(builtin.ResolvedRecipe(set)) }

func hashOf(n *network.Network, v network.Values) string {
	return fmt.Sprintf("%x", sha256.Sum256(npy.Bytes(slices.Concat(n.Params.ToTorch(v.Weights), v.Statistics))))
}

// describeHook leaves out the unexported fields behind a pointer, which may change as it is called.
func describeHook(h hooks.Hook) any {
	if reflect.TypeOf(h).Kind() == reflect.Pointer {
		return spec.Exported(h)
	}
	return spec.Typed(h)
}

// differ names a difference between two runs, if they have one.
func differ(stored, given store.Header) string {
	switch {
	case stored.Imported != nil && given.Imported == nil:
		return "its weights were imported"
	case given.Imported != nil && (stored.Imported == nil || given.InitHash != stored.InitHash):
		return "it has other weights"
	}
	if stored.DataHash != given.DataHash {
		return cmp.Or(spec.Difference(map[string]any{"data": stored.Data}, map[string]any{"data": given.Data}), "the data differ")
	}
	if given.InitHash != "" && stored.InitHash != "" && given.InitHash != stored.InitHash {
		return "its starting weights are not those now in the file"
	}
	return cmp.Or(
		spec.Difference(stored.Settings, given.Settings),
		spec.Difference(map[string]any{"hooks": stored.Hooks}, map[string]any{"hooks": given.Hooks}),
	)
}
