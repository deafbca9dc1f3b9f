package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/optim"
)

// lingering is the share of its first iterate above which a moving average has not had time to forget it.
const lingering = 0.05

// noteAverage says which iterates the weights of a step are the average of.
func (l *Loop) noteAverage(step int) {
	o := l.Training
	if o.Average == nil {
		return
	}
	first, count, firstShare := 0, 0, 1.0
	for at := 1; at <= step; at++ {
		w := o.Average.Weight(at, o.Length())
		if w > 0 && count == 0 {
			first, count = at, 1
		} else if w > 0 {
			count++
			firstShare *= 1 - w
		}
	}
	if count == 0 {
		l.note("The weights are no average: they are from before the averaging began.")
		return
	}
	l.note("The weights are the average of the iterates from step %s on (%s of them)%s. Every value from that step on, but the minibatch's loss, is of the average.",
		limit.Grouped(first), limit.Grouped(count), estimatedAnew(l.network()))
	if _, moving := o.Average.(optim.EMA); moving && firstShare > lingering {
		l.note("The first of them still makes up %.0f%% of the average; a lower decay or a later beginning may do better.", 100*firstShare)
	}
}

// estimatedAnew is the clause that says which batch statistics an average has of its own. A frozen layer keeps those it had.
func estimatedAnew(n *network.Network) string {
	frozen := 0
	for _, e := range n.Statistics {
		if n.Freezes(strings.TrimSuffix(e.Name, path.Ext(e.Name))) {
			frozen++
		}
	}
	switch frozen {
	case len(n.Statistics):
		return ""
	case 0:
		return ", with batch statistics estimated anew"
	}
	return ", with batch statistics estimated anew except in frozen layers"
}

// noteCuts says when an on-plateau schedule cut the rate.
func (l *Loop) noteCuts() {
	key, cuts := l.Training.RateFollows(), l.trainer.Cuts()
	switch {
	case key == "":
	case len(cuts) == 0:
		l.note("The plateau schedule, which watched %s, never cut the rate.", key)
	default:
		steps := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(cuts), "[]")), ", ")
		l.note("The plateau schedule, which watched %s, cut the rate after these steps: %s.", key, steps)
	}
}

// shownAt returns the network that an unfinished run showed at a checkpoint.
func shownAt(o Options, past *replay.Past, c *store.Checkpoint) (network.Values, error) {
	if c.Plateau != nil {
		past.Cuts = c.Plateau.Cuts
	}
	if c.Average == nil {
		return c.Network.Values(o.network())
	}
	state, err := past.StateOf(c)
	if err != nil {
		return network.Values{}, err
	}
	s, err := newSession(o, past, new(store.Log))
	if err != nil {
		return network.Values{}, err
	}
	s.snapshot.ShowState(state)
	values, err := s.snapshot.Values(context.Background())
	return values, errors.Join(err, s.close())
}
