package torchfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
)

// usualKeys are those under which training scripts keep the network's own state_dict.
var usualKeys = []string{"state_dict", "model_state_dict", "model_state", "model", "net", "network", "module", "weights"}

// deepestKey is how many dictionaries may lie around a state_dict.
const deepestKey = 3

// A candidate is a dictionary that holds weights.
type candidate struct {
	key     string
	entries []entry
}

// stateDict returns the one dictionary of weights, or the one under a usual key with the keys of the others.
func (p pickled) stateDict() (found candidate, others []string, err error) {
	s := search{}
	if s.visit(p.value, nil); int64(s.items) > limit.PickleItems.Most {
		return found, nil, limit.PickleItems.Passed("its pickle")
	}
	var usual []candidate
	for _, c := range s.found {
		if len(s.found) == 1 || slices.Contains(usualKeys, c.key) {
			usual = append(usual, c)
		}
	}
	for _, c := range s.found[:min(len(s.found), 10)] {
		if len(usual) != 1 || c.key != usual[0].key {
			others = append(others, c.key)
		}
	}
	switch {
	case p.hasModule && (len(usual) == 0 || len(usual) == 1 && usual[0].key != "" && !slices.Contains(usualKeys, usual[0].key)):
		// A lone dictionary beside a whole model, under a key such as "ema", is not that model's.
		return found, nil, errors.New("it holds a whole pickled model, which only its own Python code can rebuild. " +
			`Save its weights with torch.save(model.state_dict(), "weights.pt")`)
	case len(usual) == 1:
		return usual[0], others, nil
	case len(s.found) == 0:
		return found, nil, errors.New("it holds no state_dict, which is a dictionary of tensors by name")
	}
	return found, nil, fmt.Errorf("it holds several state_dicts, under the keys %.80q, and nothing says which is the network's. "+
		`Save that one with torch.save(torch.load(FILE)[KEY], "weights.pt")`, others)
}

// A search looks through nested dictionaries, which may share their parts or hold themselves.
type search struct {
	found []candidate
	items int // that it has looked at
}

func (s *search) visit(value any, keys []string) {
	if int64(s.items) > limit.PickleItems.Most {
		return
	}
	entries, items := entriesOf(value)
	s.items += items
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key == "param_groups" }) { // an optimiser's state
		return
	}
	if slices.ContainsFunc(entries, isWeight) {
		s.found = append(s.found, candidate{strings.Join(keys, "."), entries})
	}
	if len(keys) < deepestKey {
		for _, e := range entries {
			s.visit(e.value, append(keys, e.key))
		}
	}
}

// isWeight tells a layer's weights from the losses and the generators' states that checkpoints also hold.
func isWeight(e entry) bool {
	if !isTensor(e.value) {
		return false
	}
	v, err := viewOf(e)
	return strings.HasSuffix(e.key, "weight") || err == nil && len(v.shape) > 1
}
