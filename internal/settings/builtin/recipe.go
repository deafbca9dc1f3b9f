package builtin

import (
	"cmp"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// ResolvedRecipe returns a set's recipe with a number in place of each zero that stood for one, as a run stores it.
func ResolvedRecipe(set *data.Set) data.Recipe {
	r := set.Recipe()
	if r.Options.Version = cmp.Or(r.Options.Version, data.Version); !set.HasOwnTestRows() {
		r.Options.TestShare = cmp.Or(r.Options.TestShare, defaults.TestShare)
	}
	return r
}

// PlainRecipe undoes ResolvedRecipe for the numbers that are still the defaults.
func PlainRecipe(r data.Recipe) data.Recipe {
	if r.Options.Version == data.Version {
		r.Options.Version = 0
	}
	if r.Options.TestShare == defaults.TestShare {
		r.Options.TestShare = 0
	}
	return r
}
