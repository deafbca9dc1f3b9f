package observe

import (
	"bytes"
	"encoding/binary"
	"maps"
	"strings"

	"github.com/gengap/gengap/internal/run/store"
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
	states, owner := r.snapshot.States.Saved, e.owner()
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

// States returns a copy of the states of the measures, and of the watched keys. Those of hooks are left out.
func (r *Registry) States() store.States {
	states := r.snapshot.States.Clone()
	maps.DeleteFunc(states.Saved, func(owner string, _ []byte) bool { return !strings.HasPrefix(owner, statePrefix) })
	return states
}

// SetStates gives the measures back what States returned. Keys that have been watched since stay watched.
func (r *Registry) SetStates(states store.States) {
	now := r.snapshot.States
	maps.DeleteFunc(now.Saved, func(owner string, _ []byte) bool { return strings.HasPrefix(owner, statePrefix) })
	maps.Copy(now.Saved, states.Saved)
	if len(states.Watched) > 0 {
		now.Watch(states.Watched)
	}
}
