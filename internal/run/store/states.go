package store

import (
	"maps"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// States are what a run's hooks and measures carry from one call to the next.
type States struct {
	// Saved has the state of each, in msgpack, under its owner's name.
	Saved map[string][]byte
	// Watched has the keys by which hooks decide the run's end, sorted. A certificate
	// is void if one of them reads its held-out rows.
	Watched []string
}

// unknownKey is watched by a hook that ends the run without naming any key.
const unknownKey = "?"

// Watch notes that a hook decides the run's end by some keys, or by none that it names.
func (s *States) Watch(keys []string) {
	if len(keys) == 0 {
		keys = []string{unknownKey}
	}
	all := slices.Concat(s.Watched, keys)
	slices.Sort(all)
	s.Watched = slices.Compact(all)
}

// Clone returns a copy, whose Saved is never nil.
func (s States) Clone() States {
	clone := States{Saved: map[string][]byte{}, Watched: slices.Clone(s.Watched)}
	maps.Copy(clone.Saved, s.Saved)
	return clone
}

// A file has States as one map, with the watched keys under this name.
const watchedName = "watched"

// EncodeMsgpack implements msgpack.CustomEncoder.
func (s States) EncodeMsgpack(e *msgpack.Encoder) error {
	stored := s.Saved
	if len(s.Watched) > 0 {
		stored = s.Clone().Saved
		stored[watchedName], _ = msgpack.Marshal(s.Watched) // strings always encode
	}
	return e.Encode(stored)
}

// DecodeMsgpack implements msgpack.CustomDecoder.
func (s *States) DecodeMsgpack(d *msgpack.Decoder) error {
	*s = States{}
	if err := d.Decode(&s.Saved); err != nil {
		return err
	}
	if watched, ok := s.Saved[watchedName]; ok && msgpack.Unmarshal(watched, &s.Watched) != nil {
		s.Watched = []string{unknownKey}
	}
	delete(s.Saved, watchedName)
	return nil
}
