package ledger

import (
	"bytes"
	"encoding/binary"
	"maps"
	"strings"

	"github.com/gengap/gengap/internal/run/observe"
)

// A measure can be taken twice of one step: when the best weights come back, or
// when it is asked for after the run. To give the same values it must find the
// same state, so the one from before its latest step is kept beside the present one.
const (
	statePrefix  = "measure "
	beforeSuffix = " before" // under which are a step, and the state that preceded it
)

func (e *Entry) owner() string { return statePrefix + e.Keys[0] + ":" + e.options }

// rewindState sets a measure's state to what it was before the step shown.
func (b *Book) rewindState(e *Entry) {
	states, owner := b.scene.States, e.owner()
	step := binary.LittleEndian.AppendUint64(nil, uint64(b.step()))
	state, again := bytes.CutPrefix(states[owner+beforeSuffix], step)
	switch {
	case !again:
		states[owner+beforeSuffix] = append(step, states[owner]...)
	case len(state) == 0:
		delete(states, owner)
	default:
		states[owner] = state
	}
}

// States returns a copy of the state of every measure, and of the keys that end the run.
func (b *Book) States() map[string][]byte {
	states := maps.Clone(b.scene.States)
	maps.DeleteFunc(states, func(owner string, _ []byte) bool {
		return !strings.HasPrefix(owner, statePrefix) && owner != observe.WatchedOwner
	})
	return states
}

// SetStates puts back what States returned. Keys that have been watched stay so.
func (b *Book) SetStates(states map[string][]byte) {
	maps.DeleteFunc(b.scene.States, func(owner string, _ []byte) bool { return strings.HasPrefix(owner, statePrefix) })
	for owner, state := range states {
		if _, kept := b.scene.States[owner]; !kept {
			b.scene.States[owner] = state
		}
	}
}
