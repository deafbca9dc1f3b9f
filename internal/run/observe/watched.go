package observe

import (
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// WatchedOwner is the name under which the keys that end a run are kept among the
// states, and so in its folder.
const WatchedOwner = "watched"

// Watched returns the keys that Watch has noted.
func (s *Scene) Watched() (keys []string) {
	if saved, ok := s.States[WatchedOwner]; ok && msgpack.Unmarshal(saved, &keys) != nil {
		return []string{"?"}
	}
	return keys
}

// Watch notes that a hook decides the run's end by some keys, or by none that it names.
func (s *Scene) Watch(keys []string) {
	if len(keys) == 0 {
		keys = []string{"?"}
	}
	all := append(s.Watched(), keys...)
	slices.Sort(all)
	s.States[WatchedOwner], _ = msgpack.Marshal(slices.Compact(all)) // strings always encode
}
