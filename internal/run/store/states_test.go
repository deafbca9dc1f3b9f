package store

import (
	"reflect"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

func TestWatchedKeysAreStoredAmongTheStates(t *testing.T) {
	states := States{Saved: map[string][]byte{"hook 1": {7}}}
	states.Watch([]string{"test_error", "gap"})
	states.Watch([]string{"gap"})
	states.Watch(nil)
	encoded, err := msgpack.Marshal(states)
	if err != nil {
		t.Fatal(err)
	}

	var plain map[string][]byte
	var watched []string
	if err := msgpack.Unmarshal(encoded, &plain); err != nil {
		t.Fatal(err)
	}
	if err := msgpack.Unmarshal(plain["watched"], &watched); err != nil || !reflect.DeepEqual(watched, []string{"?", "gap", "test_error"}) {
		t.Errorf("the file has the watched keys %q (%v)", watched, err)
	}
	var decoded States
	if err := msgpack.Unmarshal(encoded, &decoded); err != nil || !reflect.DeepEqual(decoded, states) {
		t.Errorf("read back %v (%v), want %v", decoded, err, states)
	}
}
