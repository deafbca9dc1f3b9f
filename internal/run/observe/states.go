package observe

import (
	"bytes"
	"encoding/binary"
	"maps"
	"strings"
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
func (r *Registry) rewindState(e *Entry) {
	states, owner := r.scene.States, e.owner()
	step := binary.LittleEndian.AppendUint64(nil, uint64(r.step()))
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
func (r *Registry) States() map[string][]byte {
	states := maps.Clone(r.scene.States)
	maps.DeleteFunc(states, func(owner string, _ []byte) bool {
		return !strings.HasPrefix(owner, statePrefix) && owner != WatchedOwner
	})
	return states
}

// SetStates puts back what States returned. Keys that have been watched stay so.
func (r *Registry) SetStates(states map[string][]byte) {
	maps.DeleteFunc(r.scene.States, func(owner string, _ []byte) bool { return strings.HasPrefix(owner, statePrefix) })
	for owner, state := range states {
		if _, kept := r.scene.States[owner]; !kept {
			r.scene.States[owner] = state
		}
	}
}
