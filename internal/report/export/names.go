package export

import (
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// stateDict returns a view's weights and statistics, and the metadata that goes with them. Those of an import have exactly the keys
// of the file that it came from, so that the module which saved that file loads them strictly.
func (j *job) stateDict(v measures.View) (arrays, map[string]string, error) {
	tensors := slices.Concat(v.Weights(), v.Statistics())
	if !j.run.Imported {
		return arrays{}.add(tensors), map[string]string{}, nil
	}
	header, err := store.Folder(j.run.Config.Dir).Header()
	if err != nil || header.Imported == nil || header.Imported.Naming == nil {
		return arrays{}.add(tensors), map[string]string{}, err
	}
	naming, file := header.Imported.Naming, arrays{}
	var order []string
	for _, t := range byLayer(tensors) {
		if name, ok := naming.Names[t.Name]; ok { // a bias that the file lacked is still 0
			file[name] = floats(t.Floats(), t.Value.Shape())
			order = append(order, name)
		}
	}
	for _, scale := range naming.Ones {
		file[scale.Name] = floats(slices.Repeat([]float32{1}, scale.Count), []int{scale.Count})
	}
	for _, counter := range naming.Counters {
		scalar := integers(1, func(int) int { return counter.Count })
		scalar.shape = nil
		file[counter.Name] = scalar
	}
	return file, map[string]string{weightfile.OrderKey: strings.Join(order, "\n")}, nil
}

// byLayer puts each layer's statistics after its weights, as a state_dict has them.
func byLayer(tensors []measures.Tensor) []measures.Tensor {
	layer := func(t measures.Tensor) string { return t.Name[:max(strings.LastIndexByte(t.Name, '.'), 0)] }
	first := map[string]int{}
	for i, t := range slices.Backward(tensors) {
		first[layer(t)] = i
	}
	return slices.SortedStableFunc(slices.Values(tensors), func(a, b measures.Tensor) int { return first[layer(a)] - first[layer(b)] })
}
