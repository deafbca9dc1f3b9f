// Package seen records which rows some weights were trained on, so that they are never tested on them.
// It keeps short hashes of the rows, and not the rows. docs/import.md describes the record.
package seen

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// Key is that of the record in the metadata of a .safetensors file of weights.
const Key = "gengap_rows"

const (
	// hashBits leaves 60,000 training and 10,000 test rows 2 chances in a million of one false match.
	hashBits = 48
	// mostHashes keeps a record below a megabyte. Of more, the smallest are kept, which are a random sample.
	mostHashes = 1 << 17
)

// Rows are those that some weights were trained on. The zero value has none.
type Rows struct {
	hashes []uint64 // rising
	split  *split   // of the latest training, if gengap drew it
}

// A split is the options that decide which rows are held out.
type split struct {
	Seed       uint64  `json:"data_seed"`
	TestShare  float64 `json:"test_share"`
	Validation float64 `json:"validation,omitempty"`
	Version    int     `json:"data_version"`
}

func splitOf(set *data.Set) split {
	o := set.Recipe().Options
	return split{o.Seed, cmp.Or(o.TestShare, defaults.TestShare), o.Validation, cmp.Or(o.Version, data.Version)}
}

// adding returns the rows with some more.
func (r Rows) adding(fingerprints []uint64) Rows {
	hashes := make([]uint64, len(fingerprints))
	for i, fingerprint := range fingerprints {
		hashes[i] = fingerprint >> (64 - hashBits)
	}
	return r.union(hashes)
}

func (r Rows) union(hashes []uint64) Rows {
	hashes = slices.Concat(r.hashes, hashes)
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return Rows{slices.Clone(hashes[:min(len(hashes), mostHashes)]), r.split}
}

// With adds the training rows of a set.
func (r Rows) With(set *data.Set) Rows {
	if set.Recipe().Source != "" || !set.HasOwnTestRows() { // or else a program or a list chose the rows
		r.split = new(splitOf(set))
	}
	return r.adding(set.Fingerprints().Train)
}

// Check refuses a set that tests or validates on any of the rows. It names the weights by their file.
func (r Rows) Check(file string, set *data.Set) error {
	if len(r.hashes) == 0 {
		return nil
	}
	f := set.Fingerprints()
	return r.check(file, set, Rows{split: new(splitOf(set))}.adding(f.Test), Rows{}.adding(f.Validation))
}

func (r Rows) check(file string, set *data.Set, test, validation Rows) error {
	var overlaps []string
	if n := r.shared(test); n > 0 {
		overlaps = append(overlaps, fmt.Sprintf("%d of the %d test rows", n, set.Test().Len()))
	}
	if n := r.shared(validation); n > 0 {
		overlaps = append(overlaps, fmt.Sprintf("%d of the %d validation rows", n, set.Validation().Len()))
	}
	if overlaps == nil {
		return nil
	}
	return fault.Inputf("the weights in %s were trained on at least %s of %s, so they would score too well there; %s",
		file, strings.Join(overlaps, " and "), set.Name(), r.wayOut(test.split))
}

// Among counts the rows among a set's further test rows, leaving out those that the set itself trains on.
func (r Rows) Among(set *data.Set, tested data.AlsoTested) int {
	if len(r.hashes) == 0 {
		return 0
	}
	own := Rows{}.With(set)
	others := slices.DeleteFunc(Rows{}.adding(set.AlsoFingerprints(tested)).hashes, func(hash uint64) bool {
		_, found := slices.BinarySearch(own.hashes, hash)
		return found
	})
	return r.shared(Rows{hashes: others})
}

func (r Rows) shared(other Rows) (n int) {
	for _, hash := range other.hashes {
		if _, found := slices.BinarySearch(r.hashes, hash); found {
			n++
		}
	}
	return n
}

// wayOut names the flags of the weights' own split, where the new one differs from it.
func (r Rows) wayOut(now *split) string {
	const fresh = "hold out only rows that they have not seen, as with --test-data"
	if r.split == nil || now == nil || *r.split == *now {
		return fresh
	}
	var flags []string
	for _, option := range []struct {
		flag      string
		then, now any
	}{
		{"--data-seed", r.split.Seed, now.Seed}, {"--test-share", r.split.TestShare, now.TestShare},
		{"--validation", r.split.Validation, now.Validation}, {"--data-version", r.split.Version, now.Version},
	} {
		if option.then != option.now {
			flags = append(flags, fmt.Sprint(option.flag, " ", option.then))
		}
	}
	return fmt.Sprintf("keep the split that they were trained with (%s), or %s", strings.Join(flags, " "), fresh)
}

// A record is Rows as JSON.
type record struct {
	Split *split `json:"split,omitempty"`
	// Hashes has the difference of each from the one before, as a varint.
	Hashes []byte `json:"hashes"`
}

// String returns the record, which is empty if there are no rows.
func (r Rows) String() string {
	if len(r.hashes) == 0 {
		return ""
	}
	stored, last := record{Split: r.split}, uint64(0)
	for _, hash := range r.hashes {
		stored.Hashes = binary.AppendUvarint(stored.Hashes, hash-last)
		last = hash
	}
	text, _ := json.Marshal(stored) // its numbers are finite
	return string(text)
}

var errDamaged = fault.Inputf("a record of the rows that were trained on is damaged")

// Parse reads what String wrote.
func Parse(text string) (r Rows, err error) {
	if text == "" {
		return r, nil
	}
	var stored record
	if json.Unmarshal([]byte(text), &stored) != nil {
		return r, errDamaged
	}
	r.split = stored.Split
	for rest, last := stored.Hashes, uint64(0); len(rest) > 0; {
		step, size := binary.Uvarint(rest)
		if size <= 0 || step >= 1<<hashBits-last || len(r.hashes) == mostHashes {
			return Rows{}, errDamaged
		}
		last += step
		r.hashes, rest = append(r.hashes, last), rest[size:]
	}
	return r, nil
}

// Before returns the rows that a stored run's weights had been trained on when it began.
func Before(f store.Folder) (Rows, error) {
	text, err := f.Seen()
	if err != nil {
		return Rows{}, err
	}
	return Parse(text)
}

// After adds the rows that the run itself trained on. An import trains on none, but one
// of format 1 has no record, and its training rows then stand for it.
func After(f store.Folder, imported bool, set *data.Set) (Rows, error) {
	rows, err := Before(f)
	if err != nil || imported && len(rows.hashes) > 0 {
		return rows, err
	}
	return rows.With(set), nil
}
