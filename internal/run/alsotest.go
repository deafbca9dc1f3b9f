package run

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
)

// Further test rows shape no training. So they are stored with the settings that a resume may change, and can be added at any time.

// admitAlsoTests reads further test rows, and notes how. before gives the rows that the starting weights were trained on.
func (s *session) admitAlsoTests(tests []data.AlsoTest, before func() (seen.Rows, error)) error {
	for _, a := range tests {
		tested, err := readUnseen(s.Data, a.Name, before)
		if err != nil {
			return err
		}
		for _, note := range tested.Notes {
			s.note("In the test rows %s: %s", a.Name, note)
		}
	}
	return nil
}

// readUnseen reads the further test rows of a name, and refuses them if some are among those that before gives.
func readUnseen(set *data.Set, name string, before func() (seen.Rows, error)) (data.AlsoTested, error) {
	tested, err := set.AlsoTested(name)
	if err != nil {
		return tested, err
	}
	rows, err := before()
	if err != nil {
		return tested, err
	}
	if n := rows.Among(set, tested); n > 0 {
		return tested, fault.Inputf("the weights that the run began with were trained on at least %d of the %d test rows %s, so it would score too well there",
			n, tested.Len(), name)
	}
	return tested, nil
}

// withUnseen returns a set with further test rows, all of which readUnseen has taken.
func withUnseen(set *data.Set, tests []data.AlsoTest, before seen.Rows) (*data.Set, error) {
	set, err := set.WithAlsoTests(tests...)
	for i := 0; err == nil && i < len(tests); i++ {
		_, err = readUnseen(set, tests[i].Name, func() (seen.Rows, error) { return before, nil })
	}
	return set, err
}

// seenBefore returns the rows that the starting weights were trained on. A run that has begun has its own record of them.
func (o *Options) seenBefore() (seen.Rows, error) {
	if o.Folder != "" && o.Folder.CheckFormat() == nil {
		return seen.Before(o.Folder)
	}
	before, err := o.Init.Seen()
	return before.Rows, err
}

// marksOf marks the files of a set, and of its further test rows.
func marksOf(set *data.Set) locate.Marks {
	marks := locate.OfData(set.Recipe())
	maps.Copy(marks, marksOfTests(set.AlsoTests()))
	return marks
}

func marksOfTests(tests []data.AlsoTest) locate.Marks {
	marks := locate.Marks{}
	for _, a := range tests {
		if filepath.IsAbs(a.Source) {
			marks[a.Source] = locate.MarkOf(a.Source)
		}
	}
	return marks
}

// AlsoTest scores a finished run on some of the further test rows that the options' data has, and stores them with the run.
func (r *Result) AlsoTest(ctx context.Context, o Options, tests []data.AlsoTest) (notes []string, err error) {
	_, notes, err = r.extend(o, func(s *session) error {
		before := s.seenBefore
		if r.Imported() && s.Folder == "" {
			before = func() (seen.Rows, error) { return r.seen, nil }
		}
		if err := s.admitAlsoTests(tests, before); err != nil {
			return err
		}
		for _, a := range tests {
			if err := s.registry.AlsoTest(ctx, a.Name); err != nil {
				return err
			}
		}
		if s.Folder == "" {
			return nil
		}
		return errors.Join(storeAlsoTests(s.Folder, tests), r.addNotes(s.notes), r.Log.Save(s.Folder))
	})
	return notes, err
}

// Joined returns some further test rows with more, which replace those of their names.
func Joined(tests, more []data.AlsoTest) []data.AlsoTest {
	return append(slices.DeleteFunc(slices.Clone(tests), func(a data.AlsoTest) bool {
		return slices.ContainsFunc(more, func(b data.AlsoTest) bool { return a.Name == b.Name })
	}), more...)
}

func storeAlsoTests(f store.Folder, tests []data.AlsoTest) error {
	h, err := f.Header()
	if err != nil {
		return err
	}
	var running Running
	if err := spec.Rebuild(h.Running, &running, nil); err != nil {
		return err
	}
	running.AlsoTest = Joined(running.AlsoTest, tests)
	marks := locate.Marks{}
	maps.Copy(marks, h.Files)
	maps.Copy(marks, marksOfTests(tests))
	h.Running, h.Files = spec.Describe(running), marks
	return f.WriteHeader(h)
}

// addNotes adds sentences to those in the record of a finished run's end.
func (r *Result) addNotes(notes []string) error {
	return r.amendEnd(func(end *store.End) {
		for _, note := range notes {
			if !slices.Contains(end.Notes, note) {
				end.Notes = append(end.Notes, note)
			}
		}
	})
}
