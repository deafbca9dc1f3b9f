package weightfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
)

// OrderKey is that of the tensors' names in the metadata of a .safetensors file, a line each, in the order of a state_dict.
const OrderKey = "gengap_order"

// A Naming says how a file names a network's arrays. The zero value stands for the network's own names.
type Naming struct {
	// Names has the file's name for each of the network's. A bias that the file lacks has none.
	Names map[string]string
	// Rest holds the tensors that have no place in the network: batch normalisation's counters, and scales that are all ones.
	Rest File
}

// namingOf returns the naming of a whole file, given the source of each array.
func namingOf(file File, n *network.Network, source func(name string) string) Naming {
	naming := Naming{Names: map[string]string{}, Rest: maps.Clone(file)}
	for _, e := range slices.Concat(n.Params, n.Statistics) {
		if theirs := source(e.Name); theirs != "" {
			naming.Names[e.Name] = theirs
			delete(naming.Rest, theirs)
		}
	}
	return naming
}

// Read reads another file of the same module, such as an earlier checkpoint, and places its tensors as the first one's were.
// The names may differ in their wrappers.
func (naming Naming) Read(path string, n *network.Network) (Matched, error) {
	if len(naming.Names) == 0 {
		return Match(path, n, nil)
	}
	m, err := naming.read(path, n)
	if err != nil {
		return m, fault.Inputf("cannot import %s: %w", path, err)
	}
	return m, nil
}

func (naming Naming) read(path string, n *network.Network) (m Matched, err error) {
	file, notes, err := OpenWithNotes(path)
	if err != nil {
		return m, err
	}
	known, inFile := map[string]bool{}, map[string]string{}
	for _, name := range slices.Concat(slices.Collect(maps.Values(naming.Names)), naming.Rest.names()) {
		known[unwrapped(name)] = true
	}
	for _, name := range file.names() {
		if !known[unwrapped(name)] || inFile[unwrapped(name)] != "" {
			return m, fmt.Errorf("it has the tensor %q, and the final weights do not", name)
		}
		inFile[unwrapped(name)] = name
	}
	for _, name := range slices.Sorted(maps.Values(naming.Names)) {
		if inFile[unwrapped(name)] == "" {
			return m, fmt.Errorf("it has no tensor %q, and the final weights do", name)
		}
	}
	source := func(name string) string { return inFile[unwrapped(naming.Names[name])] }
	m.Values, err = file.values(n, zeros(n), source)
	m.Naming, m.Notes = naming, notes
	return m, err
}

// wrappers are what DataParallel, torch.compile and training frameworks put before the names of a module that they hold.
var wrappers = []string{"module.", "_orig_mod.", "model.", "net."}

// unwrapped returns a name without the wrappers at its start.
func unwrapped(name string) string {
	for _, wrapper := range wrappers {
		if rest, found := strings.CutPrefix(name, wrapper); found {
			return unwrapped(rest)
		}
	}
	return name
}

// unwrapped returns the file under names without wrappers if that makes them the network's own, and the full name of each tensor.
func (f File) unwrapped(n *network.Network) (plain File, full map[string]string) {
	for _, rename := range []func(string) string{unwrapped, strings.Clone} {
		plain, full = File{}, map[string]string{}
		for name, t := range f {
			plain[rename(name)], full[rename(name)] = t, name
		}
		if len(plain) == len(f) && !slices.ContainsFunc(n.Params, f.has) && slices.ContainsFunc(n.Params, plain.has) {
			break
		}
	}
	return plain, full
}
