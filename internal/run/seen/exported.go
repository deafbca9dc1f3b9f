package seen

import (
	"cmp"

	"github.com/gengap/gengap/data"
)

// An exported set's numbers are standardised, so their hashes are not those of the source's
// rows. Its file keeps the source's under these keys.
const (
	trainKey = "gengap_train_rows"
	testKey  = "gengap_test_rows"
)

// MetadataOf returns the records for the file that a set is exported to. A set that has no source has none.
func MetadataOf(set *data.Set) map[string]string {
	if set.Recipe().Source == "" {
		return map[string]string{}
	}
	f, none := set.Fingerprints(), Rows{split: new(splitOf(set))}
	return map[string]string{trainKey: none.adding(f.Train).String(), testKey: none.adding(f.Test).String()}
}

// Imported is Check and then With, for weights that are imported with a set. The
// metadata are those of the file that the set was read from, if there is one.
func (r Rows) Imported(file string, set *data.Set, metadata map[string]string) (Rows, error) {
	if metadata[testKey] == "" {
		return r.With(set), r.Check(file, set)
	}
	train, err := Parse(metadata[trainKey])
	test, err2 := Parse(metadata[testKey])
	return train.union(r.hashes), cmp.Or(err, err2, r.check(file, set, test, Rows{}))
}
