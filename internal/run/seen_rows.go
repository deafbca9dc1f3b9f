package run

import (
	"fmt"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
)

// Weights must not be tested on rows that they were trained on, in this run or in an earlier one.
// Package seen has the record of such rows. This file carries it from a file of weights to a run's result.

// seenBy returns the rows that a file of weights says it was trained on. Only gengap's files say so.
func seenBy(file string) (seen.Rows, error) {
	rows, err := seen.Parse(metadataOf(file)[seen.Key])
	if err != nil {
		return rows, fault.Inputf("cannot start from %s: %w", file, err)
	}
	return rows, nil
}

// Seen is what is known of the rows that given weights were trained on.
type Seen struct {
	seen.Rows
	Doubt string // a sentence on why there may be more
}

// SeenBy returns the rows that the weights at a path were trained on; an empty path has none. For a run's
// folder it calls load for that run's data, unless that is the set which the new run trains on.
func SeenBy(path string, set *data.Set, load func(store.Header) (*data.Set, error)) (s Seen, err error) {
	if !IsFolder(path) {
		if _, recorded := metadataOf(path)[seen.Key]; !recorded && path != "" {
			s.Doubt = "The starting weights' file does not say which rows they were trained on."
		}
		s.Rows, err = seenBy(path)
		return s, err
	}
	folder := store.Folder(path)
	header, err := folder.Header()
	if err != nil {
		return s, fault.Inputf("cannot start from %s: %w", path, err)
	}
	if i := header.Imported; i != nil && i.DataFile != "" && header.DataHash != set.Hash() {
		s.Doubt = "The rows that the starting weights were trained on came in a file of tensors, where scaling may hide which they are."
	}
	if s.Rows, err = seen.Before(folder); err != nil || header.Imported != nil && s.String() != "" {
		return s, err
	}
	if header.DataHash != set.Hash() {
		if set, err = load(header); err != nil {
			s.Doubt = fmt.Sprintf("The rows that the starting weights were trained on cannot be read (%v).", err)
			return s, nil
		}
	}
	s.Rows = s.With(set)
	return s, nil
}

// checkUnseen refuses starting weights that were trained on the run's test or validation rows.
// A run that has begun was checked then, and its file of weights may have changed since.
func (l *Loop) checkUnseen() error {
	if l.Init.File == "" || l.Folder != "" && l.Folder.CheckFormat() == nil {
		return nil
	}
	before, err := l.Init.Seen()
	if err != nil {
		return err
	}
	return before.Check(l.Init.File, l.Data)
}

// storeSeenRows copies the record of the starting weights' rows to the run's folder.
func (l *Loop) storeSeenRows() error {
	before, err := l.Init.Seen()
	if record := before.String(); record != "" {
		return l.Folder.WriteSeen(record)
	}
	return err
}

// SeenRows returns all the rows that the result's weights were trained on, in this run and before it.
// set is the run's data, and before is Init.Seen.
func (r *Result) SeenRows(set *data.Set, before func() (Seen, error)) (seen.Rows, error) {
	switch {
	case r.past.Folder != "":
		return seen.After(r.past.Folder, r.Imported(), set)
	case r.Imported():
		return r.seen, nil
	}
	rows, err := before()
	return rows.With(set), err
}
