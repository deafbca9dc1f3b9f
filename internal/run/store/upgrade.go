package store

import "github.com/gengap/gengap/internal/run/store/migrate"

func (h Header) run() migrate.Run {
	return migrate.Run{Settings: h.Settings, Data: h.Data, Hooks: h.Hooks, TrainRows: h.Sizes.Train, Imported: h.Imported != nil}
}

// upgraded returns a header in today's format. Its file changes only if a resume has something to store in it.
func (h Header) upgraded() Header {
	if h.Format == 1 {
		h.run().Upgrade()
		h.Format, h.Arithmetic, h.Upgraded = Format, 1, true
	}
	return h
}

// segmentUpgrader returns a function that brings a segment of the folder's log to today's format.
// The log is only ever appended to, so that of an old run holds segments of both.
func (f Folder) segmentUpgrader() func(*Segment) error {
	var upgrade func(migrate.Value) migrate.Value
	return func(s *Segment) error {
		if s.Format > 1 {
			return nil
		}
		if upgrade == nil {
			h, err := f.Header()
			if err != nil {
				return err
			}
			upgrade = h.run().Values()
		}
		for i := range s.Values {
			v := &s.Values[i]
			now := upgrade(migrate.Value{Key: v.Key, Kind: v.Kind, Note: v.Note, Options: v.Options})
			v.Note, v.Options, v.On, v.Of, v.Reads, v.Delta = now.Note, now.Options, now.On, now.Of, now.Reads, now.Delta
		}
		return nil
	}
}
