package run

import (
	"maps"
	"slices"

	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/store"
)

// storedNaming returns what an export needs to have the keys of the imported file. It is nil if those are the network's own.
func storedNaming(naming weightfile.Naming, arrays int) *store.Naming {
	stored := &store.Naming{Names: naming.Names}
	for _, name := range slices.Sorted(maps.Keys(naming.Rest)) {
		t := naming.Rest[name]
		if counts, ok := t.Ints(); ok && len(counts) == 1 {
			stored.Counters = append(stored.Counters, store.Counter{Name: name, Count: counts[0]})
		} else if len(t.Shape) == 1 {
			stored.Ones = append(stored.Ones, store.Counter{Name: name, Count: t.Shape[0]})
		}
	}
	own := len(naming.Names) == arrays && len(naming.Rest) == 0
	for ours, theirs := range naming.Names {
		own = own && ours == theirs
	}
	if own || len(naming.Names) == 0 {
		return nil
	}
	return stored
}
