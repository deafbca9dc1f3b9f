package gengap

import (
	"fmt"
	"slices"
	"time"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/observe"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
)

// A lab holds what is needed to look at a network, during a run or after it.
type lab struct {
	Config
	network  *network.Network
	device   network.Device
	recorder *replay.Recorder
	scene    *observe.Scene
	book     *observe.Registry
	notes    []string
	costed   []*observe.Entry // whose cost has been told
	reported time.Time
}

func newLab(c Config, past *replay.Past, log *store.Log) (*lab, error) {
	device, err := c.Device.Open(c.Threads)
	if err != nil {
		return nil, err
	}
	s := &lab{Config: c, network: past.Training.Network, device: device}
	s.recorder = &replay.Recorder{
		Past: past, Data: c.Data, Device: s.device, Threads: c.Threads, Memory: c.Memory,
		Replaying: func(done, total int) { s.report(Progress{Phase: "replaying", Done: done, Total: total}) },
	}
	s.scene = observe.NewScene(s.recorder)
	s.scene.Start = s.start()
	s.book = observe.NewRegistry(s.scene, log)
	s.book.Taking = func(name string, done, total int) {
		s.report(Progress{Phase: "measuring " + name, Done: done, Total: total})
	}
	return s, nil
}

func (s *lab) start() observe.Start {
	switch {
	case s.Init.Adversarial != nil:
		return observe.Start{SawData: "θ₀ was pre-trained on the training inputs", Adversarial: true}
	case s.Init.File != "":
		return observe.Start{SawData: "θ₀ came from a file"}
	}
	return observe.Start{Draw: func(seed uint64) (network.Values, error) { return s.Init.values(s.network, seed) }}
}

func (s *lab) close() error {
	defer s.device.Close()
	return s.recorder.Close()
}

func (s *lab) folder() store.Folder { return store.Folder(s.Dir) }

func (s *lab) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// report passes on ten counts a second at most, and all that has no count.
func (s *lab) report(p Progress) {
	if s.Progress != nil && (p.Done == p.Total || time.Since(s.reported) > 100*time.Millisecond) {
		s.reported = time.Now()
		s.Progress(p)
	}
}

// enter adds measures to the book, and returns those that apply, with their windows.
func (s *lab) enter(ms []measures.Measure, when hooks.Schedule) (entries []*observe.Entry, needs []replay.Need, err error) {
	for _, m := range ms {
		e, err := s.book.Enter(m)
		if err != nil {
			return nil, nil, err
		}
		if e.Cost != "" && !slices.Contains(s.costed, e) {
			s.costed = append(s.costed, e)
			s.report(Progress{Phase: "planning", Note: fmt.Sprintf("%s %s.", m.Name(), e.Cost)})
		}
		if e.Skip != "" {
			s.note("%s was left out: %s.", m.Name(), e.Skip)
		} else if !slices.Contains(entries, e) {
			entries, needs = append(entries, e), append(needs, needsOf(e.Windows, when)...)
		}
	}
	return entries, needs, nil
}

func needsOf(windows []measures.Window, when hooks.Schedule) (needs []replay.Need) {
	for _, w := range windows {
		needs = append(needs, replay.Need{Window: w, When: when})
	}
	return needs
}
